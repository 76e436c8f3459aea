/* One trial of slots.h, for kernels and for the host alike. `from` and `to` point to its slot. */
#define TRIAL_AT(p, align) ((p) + 64 + offset * (align) % 64)
#define TRIAL_VARIABLE(T, p) (*(CLP_GLOBAL CLP_TYPE(T) *)((p) + slot))

#define TRIAL_ANYWHERE(T, from, to)                                 \
    TRIAL_VARIABLE(T, loaded) = CLP_LOAD(T, TRIAL_AT(from, 1));     \
    CLP_STORE(T, TRIAL_AT(to, 1), TRIAL_VARIABLE(T, values));

#define TRIAL_BIG_ENDIAN(T, from, to)                               \
    TRIAL_VARIABLE(T, loaded) = CLP_LOAD_BE(T, TRIAL_AT(from, 1));  \
    CLP_STORE_BE(T, TRIAL_AT(to, 1), TRIAL_VARIABLE(T, values));

#define TRIAL_ALIGNED(T, from, to, align)                                          \
    TRIAL_VARIABLE(T, loaded) = CLP_LOAD_ALIGNED(T, TRIAL_AT(from, align), align); \
    CLP_STORE_ALIGNED(T, TRIAL_AT(to, align), align, TRIAL_VARIABLE(T, values));

/* A device without doubles can only copy them. */
#ifdef cl_khr_fp64
#define TRIAL_DOUBLE TRIAL_ANYWHERE
#else
#define TRIAL_DOUBLE(T, from, to)                                              \
    CLP_STORE_ALIGNED(T, loaded + slot, 128, CLP_LOAD(T, TRIAL_AT(from, 1)));  \
    CLP_STORE(T, TRIAL_AT(to, 1), CLP_LOAD_ALIGNED(T, values + slot, 128));
#endif
