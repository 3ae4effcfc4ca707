#include "io/date.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { DAY = 24 * 60 * 60 };

/* Text that is being read from the left. */
struct rest {
    const char *text, *end;
};

/* Read a pattern in which each run of zeros stands for a field of so many digits. */
static bool take(struct rest *rest, const char *pattern, int *fields)
{
    size_t length = strlen(pattern);
    if ((size_t)(rest->end - rest->text) < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (pattern[i] == '0' ? !isdigit((unsigned char)rest->text[i])
                              : pattern[i] != rest->text[i])
            return false;
    for (size_t i = 0; i < length; i++) {
        if (pattern[i] != '0')
            continue;
        *fields = 10 * *fields + rest->text[i] - '0';
        fields += pattern[i + 1] != '0';
    }
    rest->text += length;
    return true;
}

/* The seconds by which a zone is ahead of UTC. */
static double take_zone(struct rest *rest)
{
    int zone[2] = {0};
    if (take(rest, "Z", zone) || take(rest, " UTC", zone))
        return 0;
    int sign = take(rest, "+00", zone) ? 1 : take(rest, "-00", zone) ? -1 : 0;
    if (sign && !take(rest, ":00", zone + 1))
        take(rest, "00", zone + 1);
    return sign * (zone[0] * 3600.0 + zone[1] * 60);
}

/* The seconds since midnight in UTC, or NaN. */
static double take_time(struct rest *rest)
{
    int time[3] = {0};
    if (!take(rest, "T00:00", time) && !take(rest, " 00:00", time))
        return NAN;
    double fraction = 0, place = 0.1;
    if (take(rest, ":00", time + 2) && take(rest, ".", time))
        for (; rest->text < rest->end && isdigit((unsigned char)*rest->text); place /= 10)
            fraction += place * (*rest->text++ - '0');
    bool is_real = time[0] <= 24 && time[1] < 60 && time[2] <= 60;
    return is_real ? time[0] * 3600.0 + time[1] * 60 + time[2] + fraction - take_zone(rest) : NAN;
}

bool date_parse(const char *text, size_t length, double *days)
{
    struct rest rest = {text, text + length};
    int fields[3] = {0};
    if (!take(&rest, "0000-00-00", fields))
        return false;
    double seconds = rest.text < rest.end ? take_time(&rest) : 0;
    struct tm date = {.tm_year = fields[0] - 1900, .tm_mon = fields[1] - 1, .tm_mday = fields[2]};
    *days = ((double)timegm(&date) + seconds) / DAY;
    /* timegm turns 30 February into a day in March. */
    return rest.text == rest.end && !isnan(seconds) && date.tm_mon == fields[1] - 1 &&
           date.tm_mday == fields[2];
}

struct tm date_fields(double days)
{
    const double farthest = 1e9; /* whose year still fits an int */
    struct tm date;
    gmtime_r(&(time_t){llround(fmax(fmin(days, farthest), -farthest) * DAY)}, &date);
    return date;
}

const char *date_text(struct arena *arena, double days)
{
    char text[64];
    struct tm date = date_fields(days);
    bool has_time = date.tm_hour || date.tm_min || date.tm_sec;
    strftime(text, sizeof text, has_time ? "%04Y-%m-%d %H:%M:%S" : "%04Y-%m-%d", &date);
    return text_format(arena, "%s", text);
}

struct day {
    double month;  /* since 1900 */
    int day, last; /* of the month, and of all its days */
};

static struct day day_of(double days)
{
    struct tm date = date_fields(trunc(days));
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
