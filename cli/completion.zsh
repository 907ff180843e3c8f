#compdef yokecl

local context state state_descr line
local -A opt_args
local -a subcommands=(
    'devices:list every device found, and why it is a member or not'
    'run:run a program on YokeCL, and print a summary'
    'explain:show what each kernel reads and writes, and whether it splits'
    'profile:measure members or the kernels of a program, and print ratios'
    'config:check the configuration'
    'cc:compile and link a CUDA program'
)

_arguments '(- *)--help[show the commands]' '(- *)--version[show the version]' \
    '1:command:{_describe command subcommands}' '*::argument:->arguments' && return
[[ $state == arguments ]] || return 1

case $words[1] in
devices) _arguments '--json[print JSON]' ;;
run)
    _arguments -S -A '-*' \
        '--config=[use this configuration]:file:_files' \
        '--report=[write the JSON report]:file:_files' \
        '--trace=[write a timeline]:file:_files' \
        '--verify[run each split launch whole as well, and compare]' \
        '--tolerance=[let floating-point numbers differ by this much]:number: ' \
        '*:::program:_normal'
    ;;
profile) _arguments -S '*:::program:_normal' ;;
explain)
    _arguments -S \
        '--kernel[only this kernel]:name: ' \
        '--global[the global size]:X,Y,Z: ' \
        '--local[the local size]:X,Y,Z: ' \
        '*--set[the value of an argument]:NAME=NUMBER: ' \
        '1:kernel source:_files -g "*.(cl|cu)"' '*:build option: '
    ;;
cc) _files ;;
config) _arguments '1:action:(check)' '2:file:_files' ;;
esac
