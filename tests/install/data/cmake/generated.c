#include "records/item.h"

#include <stdio.h>

int main(void)
{
    printf("%d\n", (int)CLP_SIZEOF(Item));
}
