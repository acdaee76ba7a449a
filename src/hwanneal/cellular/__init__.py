"""Cellular neural networks: arrays of cells that share a template. +1 is black, and templates are not flipped."""

from hwanneal.cellular.entrance import run, run_all
from hwanneal.cellular.files import save_template
from hwanneal.cellular.learning import learn
from hwanneal.cellular.library import names, template
from hwanneal.cellular.networks import mapping, network
from hwanneal.cellular.pictures import read_frames, read_image, write_image
from hwanneal.cellular.plots import animate, plot_images
from hwanneal.cellular.programs import Program, Step
from hwanneal.cellular.result import Result
from hwanneal.cellular.templates import Nonlinear, Template
from hwanneal.cellular.tolerance import robustness

__all__ = [
    "Nonlinear",
    "Program",
    "Result",
    "Step",
    "Template",
    "animate",
    "learn",
    "mapping",
    "names",
    "network",
    "plot_images",
    "read_frames",
    "read_image",
    "robustness",
    "run",
    "run_all",
    "save_template",
    "template",
    "write_image",
]
