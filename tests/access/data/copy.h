/* Copies record `i` of the table `mixed` between two layouts, for kernels and the host alike. */
#define COPY(field) CLP_SET(TO, field, to, i, CLP_GET(FROM, field, from, i))
#define COPY_ARRAY(field, count)    \
    for (int j = 0; j < (count); j++) \
        CLP_SET_AT(TO, field, to, i, j, CLP_GET_AT(FROM, field, from, i, j))

static void NAME(CLP_GLOBAL void *to, const CLP_GLOBAL void *from, size_t i)
{
    if (i % 2) {
        COPY(tag); COPY(key); COPY(length); COPY(rgb); COPY(uv); COPY(next); COPY(flag);
        COPY_ARRAY(points_x, 6); COPY_ARRAY(points_k, 2); COPY_ARRAY(weights, 3);
        return;
    }
    const CLP_RECORD(FROM) in = CLP_GET_RECORD(FROM, from, i);
    CLP_RECORD(TO) out;
    out.tag = in.tag; out.key = in.key; out.length = in.length; out.rgb = in.rgb;
    out.uv = in.uv; out.next = in.next; out.flag = in.flag;
    for (int j = 0; j < 6; j++) {
        out.points_x[j] = in.points_x[j];
        out.points_k[j / 3] = in.points_k[j / 3];
        out.weights[j / 2] = in.weights[j / 2];
    }
    CLP_SET_RECORD(TO, to, i, out);
}

#undef NAME
#undef FROM
#undef TO
