"""What a second thread gains, at each size of batch. Needs two idle cores, for about a minute."""

from recording import record
from timing import batch_stepper, rates

SIZES = {"vertices": (1, 16, 64, 256, 512, 1024, 4096), "pixels": (2, 16, 256)}

if __name__ == "__main__":
    rows = []
    for obs_type, counts in SIZES.items():
        for count in counts:
            workers = {n: batch_stepper(count, obs_type=obs_type, threads=n) for n in (1, 2)}
            one, two = rates(workers, seconds=0.02, rounds=61).values()
            rows.append((obs_type, f"{count:,}", f"{one:,.0f}", f"{two / one:.2f}"))
    heading = (
        "Observation",
        "Environments",
        "Steps a second, one thread",
        "Two threads against one",
    )
    record("thread_speed", heading, rows)
