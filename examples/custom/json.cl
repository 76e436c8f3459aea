typedef struct entry {
    global const char *text;
    uint words;
} entry;

kernel void count_words(global entry *entries, uint count)
{
    if (get_global_id(0) >= count)
        return;
    global entry *const mine = &entries[get_global_id(0)];
    mine->words = 0;
    for (global const char *c = mine->text; *c; c++)
        mine->words += c[0] != ' ' && (c[1] == ' ' || c[1] == '\0');
}
