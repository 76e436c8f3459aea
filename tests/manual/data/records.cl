/* The records that the manual's kernels use. */
typedef struct { uchar tag; ulong key; float weights[3]; } Node;
typedef struct { float mass; ulong id; } Particle;
