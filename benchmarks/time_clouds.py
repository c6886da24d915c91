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

DEFAULT = ["alpha", "density:k=10", "sweep"]
SWEEP_SCALE = 10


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


def gudhi_filtrations(cloud, specs):
    """One complex, filtered anew for each function, with SciPy for the functions."""
    sweeps, diagrams, functions = "sweep" in specs, [], []
    tree = (
        alpha_tree(cloud)
        if sweeps
        else gudhi.DelaunayComplex(points=cloud, precision="fast").create_simplex_tree()
    )
    by_size = {}
    for simplex, radius in tree.get_simplices():
        by_size.setdefault(len(simplex), []).append((simplex, radius if sweeps else 0))
    levels = [[np.array(column) for column in zip(*by_size[size], strict=True)] for size in sorted(by_size)]
    if "alpha" in specs:
        diagrams.append(intervals(tree))
    if "density:k=10" in specs:
        functions.append((KDTree(cloud).query(cloud, 11)[0][:, 1:].mean(axis=1), 0))
    if sweeps:
        hull = ConvexHull(cloud)
        to_centroid = np.linalg.norm(cloud - cloud.mean(axis=0), axis=1)
        farthest = cdist(cloud, cloud[hull.vertices]).max(axis=1)
        depths = -(cloud @ hull.equations[:, :-1].T + hull.equations[:, -1]).max(axis=1)
        functions += [(sign * f, SWEEP_SCALE) for f in (to_centroid, farthest, depths) for sign in (1, -1)]
    for heights, s in functions:
        tree = gudhi.SimplexTree()
        for simplices, radii in levels:
            tree.insert_batch(simplices.T, heights[simplices].max(axis=1) + s * radii)
        diagrams.append(intervals(tree))
    return diagrams


def delaunay_work(clouds, specs):
    if specs != ["alpha"]:
        return Work(ours(clouds, specs), {"GUDHI": each(partial(gudhi_filtrations, specs=specs), clouds)})
    routes = {"GUDHI alpha": alpha_tree, "GUDHI Delaunay-Čech": cech_tree}
    peers = {
        name: each(lambda cloud, build=build: intervals(build(cloud)), clouds)
        for name, build in routes.items()
    }
    return Work(ours(clouds, specs), peers)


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


for title, specs in {"alpha": ["alpha"], "default filtrations": DEFAULT}.items():
    work = partial(delaunay_work, specs=specs)
    register(title, work, 200, 100, 2)
    register(title, work, 40, 1000, 2)
    register(title, work, 40, 1000, 2, pixels)
    register(title, work, 1, 100_000, 2)
    register(title, work, 10, 1000, 3)
    register(title, work, 1, 100_000, 3, slow=True)
register("density", partial(delaunay_work, specs=["density:k=10"]), 40, 1000, 2)
register("sweep", partial(delaunay_work, specs=["sweep"]), 40, 1000, 2)
register("alpha", partial(delaunay_work, specs=["alpha"]), 2, 500, 4)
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


@case("clouds: default filtrations on two cores, 800 × 1,000 points in 2-D", 800, cores=2, grows=False)
def two_cores(size):
    clouds = clouds_of(size, 1000, 2)
    return Work(ours(clouds, DEFAULT, n_jobs=2), {"PALACE on one core": ours(clouds, DEFAULT)})
