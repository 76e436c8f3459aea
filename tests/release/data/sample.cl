typedef struct {
    uchar tag;
    ulong key;
    short pair[2];
    struct {
        float mass;
        uchar flag;
    } inner;
    uint2 range;
} Sample;
