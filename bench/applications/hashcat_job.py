"""hashcat tries so many times 26^4 words against MD5 hashes of a few words that this script makes
up. A round is a process."""

import hashlib
import json
import random
import string
import tempfile
from pathlib import Path

from workload import Workload, main, output_of

WORDS = 8
LETTERS = 4
ENDINGS = string.ascii_letters + string.digits


def prepare(size: int) -> Workload:
    # Two more places, with about `size` values between them.
    fifth = ENDINGS[:min(size, len(ENDINGS))]
    sixth = ENDINGS[:max(1, size // len(fifth))]
    choose = random.Random(1).choice
    words = sorted("".join(map(choose, [*[string.ascii_lowercase] * LETTERS, fifth, sixth]))
                   for _ in range(WORDS))
    folder = tempfile.TemporaryDirectory(prefix="yokecl-hashcat-")
    found: list[str] = []

    def run_round() -> float:
        hashes, cracked = Path(folder.name, "hashes"), Path(folder.name, "cracked")
        # The last word is beyond the mask, so the search never ends early.
        hashes.write_text("".join(hashlib.md5(word.encode()).hexdigest() + "\n"
                                  for word in [*words, "-"]))
        cracked.write_text("")
        output = output_of(
            ["hashcat", "--hash-type=0", "--attack-mode=3", "--optimized-kernel-enable", "--force",
             "--opencl-device-types=1,2,3", "--backend-ignore-cuda", "--backend-ignore-hip",
             "--potfile-disable", "--restore-disable", "--logfile-disable", "--hwmon-disable",
             f"--session={Path(folder.name).name}", "--quiet", "--status", "--status-json",
             f"--outfile={cracked}", "--outfile-format=2", "-1", fifth, "-2", sixth, str(hashes),
             "?l" * LETTERS + "?1?2"], success=1)  # which says that the mask is exhausted
        found[:] = sorted(cracked.read_text().split())
        status = json.loads(output[output.rindex('{ "session"'):].splitlines()[0])
        return float(status["progress"][0] / sum(each["speed"] for each in status["devices"]))

    def letters() -> list[int]:
        if not found:
            run_round()
        return list("".join(found).encode()) if found == words else [0]

    return Workload(run_round, letters)


if __name__ == "__main__":
    main(prepare, 200)
