#include "io/date.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

enum { DAY = 24 * 60 * 60 };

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
    *days = (double)timegm(&date) / DAY;
    /* timegm turns 30 February into a day in March. */
    return date.tm_mon == fields[1] - 1 && date.tm_mday == fields[2];
}

struct day {
    double month;  /* since 1900 */
    int day, last; /* of the month, and of all its days */
};

static struct day day_of(double days)
{
    const double farthest = 1e9; /* whose year still fits an int */
    struct tm date;
    gmtime_r(&(time_t){(time_t)fmax(fmin(days, farthest), -farthest) * DAY}, &date);
    struct tm end = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1};
    timegm(&end); /* day 0 is the last of the month before */
    return (struct day){12.0 * date.tm_year + date.tm_mon, date.tm_mday, end.tm_mday};
}

double date_months_between(double from, double to)
{
    struct day a = day_of(from), b = day_of(to);
    bool alike =
        a.day == b.day || (a.day == a.last && b.day > a.day) || (b.day == b.last && a.day > b.day);
    return b.month - a.month + (alike ? 0 : (b.day - 1.0) / b.last - (a.day - 1.0) / a.last);
}
