#include "io/date.h"

#include <ctype.h>
#include <time.h>

bool date_parse(const char *text, size_t length, double *days)
{
    static const char pattern[] = "0000-00-00";
    if (length != sizeof pattern - 1)
        return false;
    int fields[3] = {0}, *field = fields;
    for (size_t i = 0; i < length; i++) {
        if (pattern[i] == '-' && text[i] == '-')
            field++;
        else if (pattern[i] == '0' && isdigit((unsigned char)text[i]))
            *field = 10 * *field + text[i] - '0';
        else
            return false;
    }
    struct tm date = {.tm_year = fields[0] - 1900, .tm_mon = fields[1] - 1, .tm_mday = fields[2]};
    *days = (double)timegm(&date) / (24 * 60 * 60);
    /* timegm turns 30 February into a day in March. */
    return date.tm_mon == fields[1] - 1 && date.tm_mday == fields[2];
}
