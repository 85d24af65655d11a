"""Send the batches of a local file to a running cluster. Its workers need not see the file."""

import logging
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from mcx.analysis.batches import Batch, Findings
from mcx.analysis.models import Models
from mcx.analysis.result import Part

CONNECT_SECONDS = 10
BATCHES_PER_THREAD = 4  # in flight, so that no worker waits for the client


@contextmanager
def connect(address: str) -> Iterator[Client]:
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(
        logging.CRITICAL
    )  # it would log a traceback for each thing that a lost scheduler leaves undone
    try:
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot reach a Dask scheduler at {address} ({error})") from None
        with client:
            yield client
    finally:
        logger.setLevel(level)


@contextmanager
def _watching(client: Client, address: str) -> Iterator[None]:
    """Dask reports a lost scheduler by errors of several types, down to a bare Exception."""
    try:
        yield
    except Exception as error:
        if client.status != "running" or isinstance(error, CancelledError | CommClosedError):
            raise ConnectionError(f"lost the Dask scheduler at {address}") from None
        if isinstance(error, KilledWorker):
            raise ConnectionError(
                f"the workers at {address} die on one batch; they may lack memory"
            ) from None
        raise


@contextmanager
def sending_models() -> Iterator[None]:
    """Models travel as one task, which every other depends on, so each worker fetches them once.

    Dask advises scattering anything so large. But scattered data is lost with the workers that hold it,
    whereas the scheduler can run a task again.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def run_remotely(client: Client, models: Models, batches: Iterable[Batch]) -> Iterator[Part]:
    """Analyse batches on the workers, in order."""
    watching = partial(_watching, client, client.scheduler.address)
    with watching(), sending_models():
        shared = client.submit(_identity, models, pure=False)
        if not (threads := sum(client.nthreads().values())):
            warnings.warn("the cluster has no workers yet; waiting for one", stacklevel=2)
            client.wait_for_workers(1)
    pending: deque[tuple[Batch, Future]] = deque()

    def oldest() -> Part:
        batch, future = pending.popleft()
        with watching():
            return batch, future.result()

    for number, batch in enumerate(batches):
        with watching():
            if number % 64 == 0:  # the cluster may grow
                threads = max(1, sum(client.nthreads().values()))
            pending.append((batch, client.submit(_run, shared, _Texts(batch.texts), pure=False)))
        while len(pending) > BATCHES_PER_THREAD * threads:
            yield oldest()
    while pending:
        yield oldest()


class _Texts:
    """Hides a list from Dask, which would take each string in it for a possible key."""

    def __init__(self, texts: list[str | None]) -> None:
        self.texts = texts


def _identity(models: Models) -> Models:
    return models


def _run(models: Models, wrapped: _Texts) -> Findings:
    return models.run(wrapped.texts)
