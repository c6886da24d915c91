"""Cloud filtrations beside GUDHI, Ripser and giotto-ph. A peer that is not installed is left out."""

from functools import partial
from importlib.util import find_spec

import gudhi
import gudhi.subsampling
import numpy as np
from gudhi.sklearn.rips_persistence import RipsPersistence
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import cdist

from benchmarks.harness import Work, case
from palace_core import compute_diagrams
from palace_core.data import Clouds
from palace_core.engine.diagrams import expand_sources
from palace_plugins.presets.default import Default


def uniform(points, dimension, rng):
    return rng.random((points, dimension))


def noisy_sphere(points, dimension, rng):
    directions = rng.normal(size=(points, dimension))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) + rng.normal(
        0, 0.03, directions.shape
    )


def pixels(points, dimension, rng):
    return (
        np.unique(rng.integers(round((2 * points) ** (1 / dimension)), size=(points, dimension)), axis=0)
        * 1.0
    )


def clouds_of(count, points, dimension, draw=uniform):
    rng = np.random.default_rng(0)
    return [draw(points, dimension, rng) for _ in range(count)]


def ours(samples, specs, **options):
    return partial(compute_diagrams, samples, specs, **{"n_jobs": 1, **options})


def each(function, samples):
    return lambda: [function(sample) for sample in samples]


def intervals(tree):
    tree.compute_persistence(homology_coeff_field=2)
    return [tree.persistence_intervals_in_dimension(degree) for degree in range(tree.dimension())]


def alpha_tree(cloud):
    return gudhi.AlphaComplex(points=cloud, precision="fast").create_simplex_tree(output_squared_values=False)


def cech_tree(cloud):
    return gudhi.DelaunayCechComplex(points=cloud, precision="fast").create_simplex_tree(
        output_squared_values=False
    )


def point_functions(cloud, members):
    """What the members filter by, each computed once, with SciPy."""
    wanted, functions = {getattr(member, "function", member.name) for member in members}, {}
    if "density" in wanted:
        nearest = KDTree(cloud).query(cloud, 1 + max(getattr(member, "k", 0) for member in members))[0]
        functions["density"] = nearest[:, 1:].cumsum(axis=1) / np.arange(1, nearest.shape[1])
    if wanted - {"density"}:
        hull = ConvexHull(cloud)
        functions["centroid"] = np.linalg.norm(cloud - cloud.mean(axis=0), axis=1)
        functions["eccentricity"] = cdist(cloud, cloud[hull.vertices]).max(axis=1)
        functions["depth"] = -(cloud @ hull.equations[:, :-1].T + hull.equations[:, -1]).max(axis=1)
    return functions


def gudhi_filtrations(cloud, members):
    """One complex, filtered anew for each member."""
    with_radii = any(member.name != "density" for member in members)
    tree = (
        alpha_tree(cloud)
        if with_radii
        else gudhi.DelaunayComplex(points=cloud, precision="fast").create_simplex_tree()
    )
    by_size = {}
    for simplex, radius in tree.get_simplices():
        by_size.setdefault(len(simplex), []).append((simplex, radius if with_radii else 0))
    levels = [[np.array(column) for column in zip(*by_size[size], strict=True)] for size in sorted(by_size)]
    functions, diagrams = point_functions(cloud, members), []
    for member in members:
        if member.name == "alpha":
            diagrams.append(intervals(tree))
            continue
        options = {"function": "density", "sign": 1, "s": 0} | member.options()
        heights = functions[options["function"]]
        heights = options["sign"] * (heights[:, member.k - 1] if heights.ndim == 2 else heights)
        swept = gudhi.SimplexTree()
        for simplices, radii in levels:
            swept.insert_batch(simplices.T, heights[simplices.T].max(axis=0) + options["s"] * radii)
        diagrams.append(intervals(swept))
    return diagrams


def default_specs(clouds):
    return list(Default().recipe(Clouds.of(clouds)).filtration)


def delaunay_work(clouds, specs=None):
    specs = specs or default_specs(clouds)
    members = [source.members[0] for source in expand_sources(specs, Clouds.of(clouds))]
    return Work(ours(clouds, specs), {"GUDHI": each(partial(gudhi_filtrations, members=members), clouds)})


def alpha_work(clouds):
    peers = {
        "GUDHI alpha": each(lambda cloud: intervals(alpha_tree(cloud)), clouds),
        "GUDHI Delaunay-Čech": each(lambda cloud: intervals(cech_tree(cloud)), clouds),
    }
    return Work(ours(clouds, "alpha"), peers)


def ripsers(samples, matrices=False):
    form = "full distance matrix" if matrices else "point cloud"
    engine = RipsPersistence([0, 1], input_type=form, homology_coeff_field=2)
    peers = {"GUDHI Ripser": partial(engine.fit_transform, samples)}
    if find_spec("ripser"):
        from ripser import ripser

        peers["ripser"] = each(partial(ripser, distance_matrix=matrices), samples)
    if find_spec("gph"):
        from gph import ripser_parallel

        peers["giotto-ph"] = each(
            partial(ripser_parallel, metric="precomputed" if matrices else "euclidean"), samples
        )
    return peers


def rips_work(clouds):
    return Work(ours(clouds, "rips"), ripsers(clouds))


def register(title, work, count, points, dimension, draw=uniform, slow=False):
    """Growth is in the number of points."""
    kind = {uniform: "", noisy_sphere: " near a sphere", pixels: " on a lattice"}[draw]
    name = f"clouds: {title}, {count} × {points:,} points in {dimension}-D{kind}"
    case(name, points, slow=slow)(lambda size: work(clouds_of(count, size, dimension, draw)))


for title, work in {"alpha": alpha_work, "default filtrations": delaunay_work}.items():
    register(title, work, 100, 100, 2)
    register(title, work, 20, 1000, 2)
    register(title, work, 20, 1000, 2, pixels)
    register(title, work, 1, 100_000, 2, slow=work is delaunay_work)
    register(title, work, 5, 1000, 3)
    register(title, work, 1, 100_000, 3, slow=True)
register("density", partial(delaunay_work, specs=["density"]), 20, 1000, 2)
register("sweep", partial(delaunay_work, specs=["sweep"]), 20, 1000, 2)
register("alpha", alpha_work, 2, 500, 4)
register("rips", rips_work, 500, 20, 2)
register("rips", rips_work, 100, 100, 2)
for dimension in (2, 3, 20):
    register("rips", rips_work, 2, 1000, dimension)
register("rips", rips_work, 1, 500, 2, noisy_sphere)


@case("clouds: rips, 2 distance matrices of 1,000 points", 1000)
def rips_of_matrices(size):
    matrices = [cdist(cloud, cloud, "cityblock") for cloud in clouds_of(2, size, 5)]
    return Work(ours(matrices, "rips", input="distances"), ripsers(matrices, matrices=True))


def gudhi_rips_sweep(cloud):
    chosen = np.array(gudhi.subsampling.choose_n_farthest_points(cloud, nb_points=200))
    to_all, half_edges = cdist(chosen, cloud), cdist(chosen, chosen) / 2
    to_centroid = np.linalg.norm(chosen - cloud.mean(axis=0), axis=1)
    density = np.partition(to_all, 10, axis=1)[:, :11].sum(axis=1) / 10
    functions = [
        sign * f - (sign * f).min() for f in (to_centroid, to_all.max(axis=1), density) for sign in (1, -1)
    ]
    # Ripser starts every point at 0, so it does a little less: its H0 lacks the births.
    matrices = [np.maximum.outer(heights, heights) + 3 * half_edges for heights in functions]
    return RipsPersistence([0, 1], input_type="full distance matrix", homology_coeff_field=2).fit_transform(
        matrices
    )


def rips_sweep_work(clouds):
    return Work(ours(clouds, "rips-sweep"), {"GUDHI Ripser": each(gudhi_rips_sweep, clouds)})


register("rips-sweep", rips_sweep_work, 10, 3000, 20)


@case("clouds: default filtrations on two cores, 400 × 1,000 points in 2-D", 400, cores=2, grows=False)
def two_cores(size):
    clouds = clouds_of(size, 1000, 2)
    specs = default_specs(clouds)
    ours(clouds[:2], specs)()  # loads compiled code
    return Work(ours(clouds, specs, n_jobs=2), {"PALACE on one core": ours(clouds, specs)})
