"""Finds the members, and sets up the venues in which jobs run."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from runner.jobs import PATIENCE_SECONDS, BenchError, Environment, Venue

Json = dict[str, Any]

TWO_POCL_THREADS = {"POCL_DEVICES": "basic pthread", "POCL_MAX_PTHREAD_COUNT": "1"}
POCL_AND_RUSTICL = {"POCL_DEVICES": "pthread", "POCL_MAX_PTHREAD_COUNT": "1",
                    "RUSTICL_ENABLE": "llvmpipe", "LP_NUM_THREADS": "1"}
STAND_IN_NOTICE = ("This machine has fewer than two devices, so two one-thread PoCL devices "
                   "stand in.")


@dataclass
class Member:
    name: str
    kind: str
    device: str
    memory: str
    place: int  # among all the devices that the team's drivers list
    alone: Venue


class Team:
    """The members that YokeCL chooses in an environment."""

    def __init__(self, build: Path, scratch: Path, environment: Environment) -> None:
        self.build, self.scratch = build, scratch
        self.environment = dict(environment, YOKECL_CACHE_DIR=str(self.new_folder()))
        self.environment.pop("OCL_ICD_FILENAMES", None)
        self.stands_in = False
        listing = subprocess.run([build / "cli/yokecl", "devices", "--json"], env=self.environment,
                                 stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS)
        if listing.returncode:
            raise BenchError("yokecl devices failed")
        self.devices: list[Json] = json.loads(listing.stdout)["devices"]
        self.members = [self.member_at(place) for place, device in enumerate(self.devices)
                        if device["member"]]

    @property
    def lead(self) -> Member:
        return next(member for member in self.members if self.devices[member.place]["lead"])

    def equal_ratios(self) -> list[float]:
        return [100 / len(self.members)] * len(self.members)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def with_only(self, library: str) -> Environment:
        """An environment in which the loader finds this library and no other."""
        vendors = self.new_folder()
        (vendors / "only.icd").write_text(library + "\n")
        return dict(self.environment, OCL_ICD_VENDORS=f"{vendors}/")

    def member_at(self, place: int) -> Member:
        device = self.devices[place]
        namesakes = sum(other["driver"] == device["driver"]
                        and device["platform"] in other["platform"]
                        and device["device"] in other["device"] for other in self.devices[:place])
        selection = ("--platform", device["platform"], "--device", device["device"],
                     "--skip", str(namesakes))
        return Member(device["name"], device["type"], device["device"], device["memory"], place,
                      Venue(device["name"], self.with_only(device["driver"]), selection))

    def drivers_of(self, platform: str) -> list[str]:
        return list(dict.fromkeys(device["driver"] for device in self.devices
                                  if platform in device["platform"]))

    def write_config(self, config: Json) -> str:
        path = self.new_folder() / "config.yaml"
        path.write_text(json.dumps(config))
        return str(path)

    def yoked(self, memory: Optional[str] = None, ratios: Optional[list[float]] = None,
              cache: Optional[Path] = None, settings: Optional[Json] = None) -> Venue:
        """YokeCL, with a report of its own. Without memory, ratios or other settings, as it is
        configured."""
        environment = self.with_only(str(self.build / "icd/libyokecl.so"))
        environment["YOKECL_REPORT"] = str(self.new_folder() / "report.json")
        if cache:
            environment["YOKECL_CACHE_DIR"] = str(cache)
        if memory or ratios or settings:
            devices: list[Json] = [{"name": member.name, "match": {"index": member.place},
                                    "memory": memory or member.memory} for member in self.members]
            for device, ratio in zip(devices, ratios or []):
                device["ratio"] = round(ratio, 3)
            environment["YOKECL_CONFIG"] = self.write_config(
                {"drivers": self.drivers_of(""), "devices": devices, **(settings or {})})
        return Venue("YokeCL" + (f" at {ratios[0]:.0f}%" if ratios else ""), environment)

    def pair(self, drivers: list[str], matches: dict[str, Json], settings: Environment) -> "Team":
        config = {"drivers": drivers,
                  "devices": [{"name": name, "match": match} for name, match in matches.items()]}
        team = Team(self.build, self.scratch,
                    dict(self.environment, **settings, YOKECL_CONFIG=self.write_config(config)))
        if len(team.members) < 2:
            raise BenchError(f"did not find the two devices that stand in: {', '.join(matches)}")
        team.stands_in = True
        return team


def report_from(venue: Venue) -> Json:
    report: Json = json.loads(Path(venue.environment["YOKECL_REPORT"]).read_text())
    return report


def bytes_moved(report: Json) -> int:
    return sum(member["bytes_in"] + member["bytes_out"] for member in report["members"])


def shares_in(report: Json) -> str:
    """Per cent of the work-items, over the whole run."""
    items = [sum(kernel["work_items"][member["name"]] for kernel in report["kernels"])
             for member in report["members"]]
    return ":".join(f"{100 * count / sum(items):.0f}" for count in items)


def main_team(build: Path, scratch: Path, config: Optional[Path] = None) -> Team:
    """The machine's own members, or two PoCL devices if it has fewer than two."""
    settings = {"YOKECL_CONFIG": str(config)} if config else {}
    team = Team(build, scratch, dict(os.environ, **settings))
    if len(team.members) < 2 and config:
        team = Team(build, scratch, dict(team.environment, **TWO_POCL_THREADS))
        if len(team.members) < 2:
            raise BenchError(f"{config} gives fewer than two members; see `yokecl devices`")
    if len(team.members) >= 2:
        return team
    pocl = team.drivers_of("Portable Computing")
    if not pocl:
        raise BenchError("found neither two devices nor PoCL; see `yokecl devices`")
    return team.pair(pocl[:1], {"first": {"index": 0}, "second": {"index": 1}}, TWO_POCL_THREADS)


def team_on(team: Team, driver: str, environment: Environment) -> Team:
    """The members that YokeCL chooses when it is given this driver, and told nothing else."""
    config = team.write_config({"drivers": [driver]})
    return Team(team.build, team.scratch, dict(environment, YOKECL_CONFIG=config))


def throttled_team(team: Team) -> Optional[Team]:
    """Two one-thread PoCL devices, of which one is slowed down, if PoCL is installed."""
    if not team.drivers_of("Portable Computing"):
        return None
    return team.pair([str(team.build / "bench/libthrottle.so")],
                     {"fast": {"device": "pthread*"}, "slow": {"device": "basic*"}},
                     TWO_POCL_THREADS)


def two_vendors(build: Path, scratch: Path) -> Optional[Team]:
    """One thread each of PoCL and Rusticl, if both are installed."""
    empty = scratch / "defaults.yaml"
    empty.write_text("{}")
    team = Team(build, scratch, dict(os.environ, **POCL_AND_RUSTICL, YOKECL_CONFIG=str(empty)))
    pocl, rusticl = team.drivers_of("Portable Computing"), team.drivers_of("rusticl")
    if not pocl or not rusticl:
        return None
    return team.pair([pocl[0], rusticl[0]],
                     {"pocl": {"platform": "Portable Computing*"},
                      "rusticl": {"platform": "rusticl", "device": "llvmpipe*"}}, {})
