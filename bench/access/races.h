/* The comparisons that have inputs of their own. */
#ifndef BENCH_ACCESS_RACES_H
#define BENCH_ACCESS_RACES_H

void race_bit_fields(void);
void race_q4(void);
void race_device_conversions(void);
void race_host_conversions(void);

#endif
