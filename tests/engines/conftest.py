import pytest
from engine_helpers import Site
from places import ENGINES, ROOTS, new_folder, on_cluster

from sengi.storage import scheme_of

SITES = [pytest.param(("local", "{}"), id="local"), pytest.param(("local", "local://{}"), id="local-fsspec")]
SITES += [on_cluster(("local", root), f"local-{scheme_of(root)}") for root in ROOTS]
SITES += [on_cluster((engine, ROOTS[-1] if ROOTS else "{}"), engine) for engine in ENGINES]


@pytest.fixture(params=SITES)
def site(request, tmp_path):
    """An engine and a folder for its data, which is on a storage server if there is one."""
    engine, root = request.param
    with new_folder(root.format(tmp_path)) as folder:
        yield Site(engine, folder)
