/* Each work-item adds the newlines in its share of the text to a total of its own. */
kernel void count_lines(global const uchar *text, uint size, global ulong *totals)
{
    uint lines = 0;
    for (size_t i = get_global_id(0); i < size; i += get_global_size(0))
        lines += text[i] == '\n';
    totals[get_global_id(0)] += lines;
}
