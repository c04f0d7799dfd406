"""The two forms of the fault run."""

from dataclasses import dataclass, field

from benchmarks.faults.script import Mix


@dataclass(frozen=True)
class Size:
    messages: int = 10_000
    conversations: int = 200
    per_second: float = 20
    mix: Mix = field(default_factory=Mix)
    kills: int = 8
    rounds: int = 2
    """How often each other outage strikes: among the kills, and again in the phase without them."""
    is_full: bool = True
    """False leaves out what takes long: that phase, a model outage, and rules that change."""
    faults_in: int = 100
    """So many sends, or model requests, hold each of their faults once."""
    faulty: int | None = None
    """Only the first so many can fail. None means all."""
    outage_seconds: float = 8
    model_outage_seconds: float = 150
    model_timeout: float = 10
    release_seconds: float = 15
    """How often the admin looks at what is held."""
    max_seconds: float = 3600


LIGHT = Size(mix=Mix(files=0, mail=0, searches=0), release_seconds=45)
"""For many messages: it starts no process for a file, and the search model is no part of the daemon's memory."""

SHORT = Size(
    messages=110,
    conversations=15,
    per_second=30,
    mix=Mix(
        private=2,
        deaths=90,
        files=30,
        held=90,
        deletions=30,
        longest_before_deleting=0.5,
        deletes_apart=True,
        made_up=90,
        # Signing in, indexing and other kinds of file each load a library or a model, for seconds.
        mail=0,
        searches=0,
        suffixes=("txt",),
    ),
    kills=1,
    rounds=1,
    is_full=False,
    faults_in=6,
    faulty=6,
    outage_seconds=0.5,
    model_timeout=4,
    release_seconds=0.5,
    max_seconds=400,
)
