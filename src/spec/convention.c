/* Places arguments as the System V x86-64 and the Arm 64-bit calling conventions do. */
#include "spec/row.h"

static uint8_t take_stack_words(struct row *row, unsigned words)
{
    unsigned first = row->stack_words;
    row->stack_words += words;
    if (row->stack_words > STACK_WORDS_MAX)
        compile_error(row->compiler, "the arguments take more than %d bytes of stack", STACK_WORDS_MAX * 8);
    return (uint8_t)(WORD_STACK + first);
}

struct operand take_integer(struct row *row)
{
    bool in_register = row->integer_registers < REGISTER_WORDS;
    uint8_t word =
        in_register ? (uint8_t)(WORD_REGISTERS + row->integer_registers++) : take_stack_words(row, 1);
    return (struct operand){PLACE_ARGUMENT, word, 0};
}

void take_float(struct row *row)
{
    if (row->float_registers++ >= FLOAT_REGISTERS)
        take_stack_words(row, 1);
}

void take_struct(struct row *row, unsigned bytes)
{
    if (bytes <= 16)
        compile_error(row->compiler,
                      "a struct of up to 16 bytes goes in registers; write '_' or 'float' for each 8");
    else if (bytes > STACK_WORDS_MAX * 8)
        compile_error(row->compiler, "%u is too large; the limit is %d", bytes, STACK_WORDS_MAX * 8);
    else if (LARGE_STRUCTS_ON_STACK)
        take_stack_words(row, (bytes + 7) / 8);
    else
        take_integer(row);
}

void take_result_address(struct row *row)
{
    if (RESULT_ADDRESS_IS_ARGUMENT)
        take_integer(row);
}
