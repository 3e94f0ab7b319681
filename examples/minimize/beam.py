"""Prints the cost of a 10 m beam under 2 kN a metre, with a charge for its sag."""

import argparse

# Young's modulus in Pa, and the price of a cubic metre.
MATERIALS = {"steel": (200e9, 9000), "aluminium": (69e9, 8000), "oak": (11e9, 1500)}
SUPPORT_PRICE, PRICE_FOR_A_METRE_OF_SAG = 40, 20_000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--height", type=float, required=True)
parser.add_argument("--width", type=float, required=True)
parser.add_argument("--supports", type=int, required=True)
parser.add_argument("--material", choices=MATERIALS, required=True)
beam = parser.parse_args()

modulus, price = MATERIALS[beam.material]
span, inertia = 10 / (beam.supports - 1), beam.width * beam.height**3 / 12
sag = 5 * 2000 * span**4 / (384 * modulus * inertia)
parts = 10 * beam.width * beam.height * price + SUPPORT_PRICE * beam.supports
print(parts + PRICE_FOR_A_METRE_OF_SAG * sag)
