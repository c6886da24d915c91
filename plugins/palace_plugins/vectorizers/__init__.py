"""From diagrams to vectors."""

from palace_core.contracts import Vectorizer
from palace_core.hookspecs import hookimpl
from palace_plugins.vectorizers.baselines import Betti, Landscape, PersistenceImage
from palace_plugins.vectorizers.landmarks import Landmarks
from palace_plugins.vectorizers.root_image import RootImage


@hookimpl
def palace_vectorizers() -> list[type[Vectorizer]]:
    return [Landmarks, RootImage, PersistenceImage, Landscape, Betti]
