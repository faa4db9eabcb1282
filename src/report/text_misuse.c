#include "report/text_misuse.h"

#include "report/text_stack.h"

static const struct {
    const char *headline;
    const char *verb;
    const char *fix;
} wordings[REC_MISUSE_KINDS] = {
    [REC_DOUBLE_RELEASE] = {"released twice", "released again",
                            "remove one release, or clear the variable after the first"},
    [REC_MEMBER_RELEASED] =
        {"released twice, the second time with its list", "released again",
         "a list destroys its members, so destroy it instead of them, and put each in one list only"},
    [REC_USE_AFTER_RELEASE] = {"used after it had ended", "used", "release it after its last use"},
    [REC_WRONG_FUNCTION] = {"released by another type's function", "released",
                            "release it with its own function"},
    [REC_WRONG_DEVICE] = {"released on another device", "released",
                          "release it on the device or context that created it"},
    [REC_RELEASE_AFTER_TEARDOWN] = {"released after a reset or teardown had ended it", "released",
                                    "release it before the reset or teardown"},
    [REC_UNKNOWN_RELEASE] = {"released, but never seen created", "released",
                             "release only what this process created and owns"},
    [REC_FAILED_RELEASE] = {"could not be released", "released in vain", "check the result of the release"},
};

static void print_related(const struct printer *printer, const struct finding *finding)
{
    static const char *const verbs[] = {[ROLE_TEARDOWN] = "ended",
                                        [ROLE_RELEASE] = "released",
                                        [ROLE_CREATE] = "created",
                                        [ROLE_RETAIN] = "retained"};
    const struct related_stack *previous = NULL;
    vec_each (related, &finding->related) {
        bool starts_other = related->other_handle && !(previous && previous->other_handle);
        if (starts_other) {
            print(printer, PLAIN,
                  "  a release may have been meant for another handle at this address, which was");
            end_line(printer);
        }
        /* Of each role, the likeliest comes first. */
        if (printer->verbose || !previous || previous->role != related->role || starts_other) {
            print(printer, PLAIN, "  %s by %s in", verbs[related->role], related->stack->call);
            end_line(printer);
            print_brief_stack(printer, related->stack);
        }
        previous = related;
    }
}

char *print_misuse(const struct printer *printer, const struct finding *finding)
{
    print(printer, BOLD, "%s %s", finding->type, wordings[finding->misuse].headline);
    if (finding->status)
        print(printer, BOLD, ": error %d", finding->status);
    if (finding->count > 1)
        print(printer, BOLD, " (%s)", words_for_amount(finding->count, "call").text);
    end_line(printer);
    print(printer, PLAIN, "  %s by %s%s in", wordings[finding->misuse].verb, finding->call,
          finding->fatal ? ", which never returned," : "");
    end_line(printer);
    print_stacks(printer, finding);
    print_related(printer, finding);
    if (finding->misuse == REC_WRONG_FUNCTION && finding->releaser)
        return format("release it with %s", finding->releaser);
    return copy_text(wordings[finding->misuse].fix);
}
