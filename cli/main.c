#include "cli/commands.h"
#include "cli/explain.h"
#include "cuda/compiler/compiler.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct command {
    const char *name;
    int (*run)(int count, char **arguments);
    const char *usage;
    const char *purpose;
};

static const struct command commands[] = {
    {"devices", yk_command_devices, "[--json]",
     "Lists every device found: member or not and why, its ratio, its memory mode."},
    {"run", yk_command_run,
     "[--config FILE] [--report FILE] [--trace FILE] [--verify [--tolerance X]] -- PROGRAM "
     "[ARGUMENT...]",
     "Runs a program on YokeCL, prints a summary, and returns the program's exit status."},
    {"explain", yk_cli_explain,
     "FILE.cl|FILE.cu [--kernel NAME] [--global X,Y,Z] [--local X,Y,Z] [--set NAME=NUMBER]... [-- "
     "BUILD "
     "OPTIONS]",
     "Shows what each kernel reads and writes, whether it splits, and if not, which line is why."},
    {"profile", yk_command_profile, "[-- PROGRAM [ARGUMENT...]]",
     "Measures the members and links, or a program's kernels, and prints the ratios as YAML."},
    {"config", yk_command_config, "check [FILE]",
     "Checks the file, and prints the configuration in effect."},
#ifdef YK_CUDA
    {"cc", yk_cuda_compile, "[NVCC'S OPTIONS] FILE...",
     "Compiles and links a CUDA program, to run on all members. A link named nvcc does the same."},
#endif
};

enum {
    COMMAND_COUNT = sizeof commands / sizeof *commands
};

int yk_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("yokecl: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'yokecl --help'.\n", stderr);
    va_end(arguments);
    return YK_EXIT_USAGE;
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int print_usage(const struct command *command)
{
    printf("yokecl %s %s\n    %s\n", command->name, command->usage, command->purpose);
    return EXIT_SUCCESS;
}

static int print_help(void)
{
    puts("YokeCL shows several OpenCL devices as one, and splits each launch across them.\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        print_usage(&commands[i]);
    puts("yokecl --help | --version\n\n"
         "Environment:\n"
         "    YOKECL_CONFIG     the configuration file\n"
         "    YOKECL_CACHE_DIR  where analyses and profiles are kept\n"
         "    YOKECL_REPORT     write the JSON report here at exit; %p is the process id\n"
         "    YOKECL_TRACE      write a timeline that Perfetto opens here; %p likewise\n"
         "    YOKECL_VERIFY     1 runs each split launch whole as well, and compares\n"
         "    YOKECL_TOLERANCE  by how much floating-point numbers may differ then\n"
         "    YOKECL_LOG        error, warn (the default), info or debug");
    return EXIT_SUCCESS;
}

static int dispatch(int count, char **arguments)
{
    if (count < 1)
        return yk_usage_error("name a command");
    const char *name = arguments[0];
    if (asks_for_help(name) || strcmp(name, "help") == 0)
        return print_help();
    if (strcmp(name, "--version") == 0) {
        puts("yokecl " YK_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (count > 1 && asks_for_help(arguments[1]))
            return print_usage(&commands[i]);
        return commands[i].run(count, arguments);
    }
    return yk_usage_error("unknown command '%s'", name);
}

int main(int count, char **arguments)
{
    bool is_nvcc = count > 0 && strcmp(basename(arguments[0]), "nvcc") == 0;
    if (is_nvcc)
        arguments[0] = "cc";
    int status = dispatch(count - !is_nvcc, arguments + !is_nvcc);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("yokecl: cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
