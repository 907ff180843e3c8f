"""Prints a CUDA program of random kernels, which compares each with the same code on the host.

Usage: random_kernels.py SEED KINDS

Each letter of KINDS is a kernel: p is plain, w has warps and barriers, and b has only barriers.
"""
import random
import sys

INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
            "long long", "unsigned long long", "bool"]
REALS = ["float", "double"]
BLOCK, WARP, THREAD = range(3)  # how many threads surely agree on a condition


class Generator:
    """Its code has no undefined behaviour, and no race. A talking kernel has collectives."""

    def __init__(self, seed, talks):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.talks = talks
        self.types = [self.pick(INTEGERS) for _ in range(4)] + [self.pick(REALS) for _ in range(2)]
        self.labels = 0

    def place(self, depth):
        index = self.integer(depth - 1) if depth > 0 else self.random.randrange(4)
        return self.pick([f"v{self.random.randrange(4)}"] * 4 + [
            f"own[({index}) & 3]", f"p[({index}) & 3]", f"row[({index}) & 3]", "record.tag",
            "record.bits", f"record.halves[({index}) & 1]", "record.pair.y"])

    def integer(self, depth):
        if depth <= 0:
            return self.pick([self.place(0), self.place(0), "id", "given.number",
                              str(self.pick([0, 1, 3, 31, 255, 65537, 2 ** 31, 2 ** 40 + 5]))])
        a, b, kind = self.integer(depth - 1), self.integer(depth - 1), self.pick(INTEGERS[:-1])
        return self.pick([
            lambda: f"({kind})(0ull + {a} {self.pick('+-*')} {b})",
            lambda: f"({kind})((unsigned){a} {self.pick('+-*')} (unsigned){b})",
            lambda: f"((short){a} {self.pick('+-*')} (signed char){b})",
            lambda: f"({a} {self.pick('&|^')} ~({kind}){b})",
            lambda: f"(({kind}){a} {self.pick('/%')} ({kind})(({b} & 63) + 1))",
            lambda: f"(({kind}){a} >> ({b} & 31))",
            lambda: f"((unsigned){a} << ({b} & 31))",
            lambda: f"({self.condition(depth - 1)} ? {a} : {b})",
            lambda: f"{self.pick(['min', 'max'])}(({kind}){a}, ({kind}){b})",
            lambda: f"whole<{kind}>({self.real(depth - 1)})",
            lambda: f"given.inputs[({a}) & 63]",
            lambda: f"table[({a}) & 3]",
            lambda: f"mixed(record, {a}).pair.x",
            lambda: self.place(depth),
        ])()

    def real(self, depth):
        if depth <= 0:
            return self.pick(["v4", "v5", "0.3f", "-1.75", "given.factor", "1e30f"])
        a, b = self.real(depth - 1), self.real(depth - 1)
        return self.pick([f"({a} {self.pick('+-*/')} {b})", f"(- {a})", f"sqrt(fabs({a}))",
                          f"({self.pick(REALS)}){self.integer(depth - 1)}", f"floor({a})"])

    def condition(self, depth):
        operand = self.pick([self.integer, self.integer, self.real])
        test = f"({operand(depth)} {self.pick(['<', '<=', '>', '==', '!='])} {operand(depth)})"
        if depth > 0 and self.random.random() < 0.3:
            return f"(!{test} {self.pick(['&&', '||'])} {self.condition(depth - 1)})"
        return test

    def number(self, agreement):
        """From 0 to 3."""
        if agreement == THREAD:
            return f"(int)({self.integer(1)} & 3)"
        shared = "block_of(id)" if agreement == BLOCK else "id / 32"
        return f"(int)(({shared} + turns[{agreement}]++ + {self.random.randrange(4)}) & 3)"

    def simple(self, agreement):
        choices = [
            lambda: f"{self.place(1)} = {self.integer(3)};",
            lambda: f"{self.place(1)} ^= {self.integer(2)};",
            lambda: f"v{self.pick('45')} = {self.real(3)};",
            lambda: f"p = {self.condition(1)} ? {self.pick(['own', 'p'])} : row;",
            lambda: f"record = mixed(record, {self.integer(1)});",
            lambda: f"result.records[{self.integer(1)} & 1] = record;",
        ]
        if self.talks and agreement <= WARP:
            choices += [lambda: f"own[0] ^= shuffle({self.integer(1)}, {self.integer(1)});",
                        lambda: f"own[1] += ballot({self.condition(0)});"] * 2
        if self.talks and agreement == BLOCK:
            choices += [lambda: f"own[2] += exchange({self.integer(1)}, {self.integer(1)});"] * 2
        return self.pick(choices)()

    def statement(self, depth, agreement, loop):
        """`loop` is the agreement that the innermost loop's body needs, or None."""
        if depth == 0 or self.random.random() < 0.3:
            return self.simple(agreement)
        inner = self.random.randint(agreement, THREAD) if self.talks else THREAD
        number, counter = self.number(inner), f"i{depth}"

        def body(loop=loop):
            return self.statements(depth - 1, inner, loop)

        def skip():
            self.labels += 1
            label = f"skip{self.labels}"
            return f"if ({number} == 1) goto {label}; {body()} {label}:;"

        choices = [
            lambda: f"if ({number} < 2) {body()} else {body()}",
            lambda: f"if ({number}) {body()}",
            lambda: f"for (int {counter} = {number}; {counter} < 4; {counter}++) {body(inner)}",
            lambda: f"{{ int {counter} = {number}; do {body(inner)} while ({counter}--); }}",
            lambda: f"switch ({number}) {{ case 0: {body(None)} case 1: {body(None)} break; "
                    f"default: {body(None)} }}",
            skip,
        ]
        if loop is not None and agreement <= loop:
            choices.append(
                lambda: f"if ({self.number(loop)} == 0) {self.pick(['break', 'continue'])};")
        if agreement <= WARP or not self.talks:
            choices.append(lambda: f"if ({self.number(WARP)} == 3 && id % THREADS >= 32) return;")
        return self.pick(choices)()

    def statements(self, depth, agreement, loop, count=2):
        lines = [self.statement(depth, agreement, loop) for _ in range(count)]
        return "{\n" + "\n".join(lines) + "\n}"

    def kernel(self, name):
        values = [f"{kind} v{i} = given.inputs[(id + {i}) & 63];"
                  for i, kind in enumerate(self.types)]
        kept = [f"result.values[{i}] = bits(v{i});" for i in range(len(self.types))]
        body = self.statements(2 if self.talks else 3, BLOCK, None, 3)
        return "\n".join([f"KERNEL({name})", "{", "START;", *values, body, *kept, "END;", "}"])


class Barriers:
    """Small kernels whose barriers lie under branches that a whole block takes. Their arms end
    alike, which tempts an optimiser to merge them."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def number(self):
        return f"((block + {self.pick(range(4))}) >> {self.pick('01')} & {self.pick('13')})"

    def statements(self, depth):
        meet = f"x += exchange(x, id + {self.pick(range(9))});"
        if depth == 0:
            test = self.pick([f"if (id % THREADS == {self.pick(range(96))})"] * 3 + [""])
            return "{ %s %s }" % (
                self.pick([meet, meet, "", f"for (int i = {self.number()}; i--;) {meet}"]),
                self.pick([f"{test} *out = x;"] * 4 + [f"{test} *out = x; {meet}", ""]))
        one, other = (self.statements(self.pick([0, depth - 1])) for _ in range(2))
        return "{\n%s\n}" % self.pick([
            f"if ({self.number()}) {one} else {other}",
            f"if ({self.number()}) {one}",
            f"if ({self.number()}) {one} {other}",
            f"if ({self.number()}) {{ {one} return; }} {other}",
            f"for (int i = {self.number()}; i--;) {one}",
            f"for (int i = 0; i < 2; i++) {{ {one} if ({self.number()}) break; }} {other}",
        ])

    def kernel(self, name):
        return (f"KERNEL({name})\n{{\nunsigned x = id, *out = result.row, block = block_of(id);\n"
                f"{self.statements(self.pick([1, 2, 3]))}\n}}")


def main():
    seed = int(sys.argv[1])
    kinds = {"p": lambda own: Generator(own, False), "w": lambda own: Generator(own, True),
             "b": Barriers}
    seeds = range(seed, seed + len(sys.argv[2]))
    print('#include "random_kernels.cuh"')
    for own, kind in zip(seeds, sys.argv[2]):
        print(kinds[kind](own).kernel(f"seed_{own}"))
    print("int main()\n{", *(f"COMPARE(seed_{own});" for own in seeds), "return verdict();\n}",
          sep="\n")


main()
