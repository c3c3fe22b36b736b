"""The names that users import from the package."""

from .comparison import compare
from .curves import plot_history, plot_phase, plot_profile
from .errors import Error
from .history import History
from .integrals import flux, total
from .maps import plot_particles, plot_projection, plot_slice
from .movies import movie
from .particles import Particles
from .reductions import Profile, cut, profile, project
from .run import Run
from .snapshot import Snapshot
from .spectra import Spectrum, power_spectrum

__all__ = [
    "Error",
    "History",
    "Particles",
    "Profile",
    "Run",
    "Snapshot",
    "Spectrum",
    "compare",
    "cut",
    "flux",
    "movie",
    "plot_history",
    "plot_particles",
    "plot_phase",
    "plot_profile",
    "plot_projection",
    "plot_slice",
    "power_spectrum",
    "profile",
    "project",
    "total",
]
