"""The car: a hull with four wheels pinned to it, driven at the rear. It faces +y at angle 0.

Box2D iterates until such joints hold. Here the same answer comes in one go, as the motion of a single rigid body that
has the momentum of all five parts.
"""

import math

import numpy as np

from playfield.kit.game import TICK, Record
from playfield.kit.geometry import clamped

_UNIT = 0.02
HULL_POLYGONS = tuple(
    _UNIT * np.array([*right_half, *[(-x, y) for x, y in reversed(right_half)]])  # anticlockwise
    for right_half in (
        [(60, 110), (60, 130)],  # front wing
        [(20, 20), (15, 120)],  # nose
        [(20, -90), (50, -40), (50, -10), (25, 20)],  # body
        [(50, -120), (50, -90)],  # rear wing
    )
)
WHEEL_PLACES = _UNIT * np.array([(-55, 80), (55, 80), (-55, -82), (55, -82)])  # front left and right, then rear
WHEEL_RADIUS, WHEEL_HALF_WIDTH = 27 * _UNIT, 14 * _UNIT
FRONT_WHEELS = 2

MAX_SPEED = 2.0 / TICK  # Box2D moves no body more than 2 units in a tick
STEERING_RATE = 3.0  # radians a second
_LOCK, _LOCK_SLOP = 0.4, math.radians(2)  # a wheel past its lock turns no further, and is put back within the slop
_GAS_RISE = 0.1  # in a tick
_ENGINE_IDLE = 5.0  # radians a second, added to a wheel's speed when power becomes torque
_BRAKING, _BRAKES_LOCK = 15.0, 0.9  # radians a second lost in a tick at full brake; the brake that stops a wheel dead
_ROLLING_INERTIA = 1.6
_TYRE_STIFFNESS = 82.0  # force for each unit a second of slip
_SKID = 2.0  # a tyre asked for this many times its grip leaves a mark


def _hull_mass() -> tuple[float, float, float]:
    """At a density of 1: its mass, the y of its centre of mass, and its inertia about that."""
    starts = np.vstack(HULL_POLYGONS)
    ends = np.vstack([np.roll(polygon, -1, axis=0) for polygon in HULL_POLYGONS])
    areas = (starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]) / 2  # of triangles from the origin
    mass = float(areas.sum())
    centre = float(areas @ (starts + ends)[:, 1]) / (3 * mass)
    return mass, centre, float(areas @ (starts**2 + starts * ends + ends**2).sum(axis=1)) / 6 - mass * centre**2


_HULL_MASS, _HULL_CENTRE, _HULL_INERTIA = _hull_mass()
_WHEEL_MASS = 0.1 * 4 * WHEEL_RADIUS * WHEEL_HALF_WIDTH
_WHEEL_INERTIA = _WHEEL_MASS * (WHEEL_RADIUS**2 + WHEEL_HALF_WIDTH**2) / 3  # as it steers
_MASS = _HULL_MASS + 4 * _WHEEL_MASS
_CENTRE = (_HULL_MASS * _HULL_CENTRE + _WHEEL_MASS * float(WHEEL_PLACES[:, 1].sum())) / _MASS
_HULL_ARM, _WHEEL_ARMS = _HULL_CENTRE - _CENTRE, WHEEL_PLACES - (0.0, _CENTRE)  # from the whole car's centre of mass
_ORBIT_INERTIA = _WHEEL_MASS * float((_WHEEL_ARMS**2).sum())
_INERTIA = _HULL_INERTIA + _HULL_MASS * _HULL_ARM**2 + _ORBIT_INERTIA + 4 * _WHEEL_INERTIA

FIELDS = [
    ("x", "f8"),
    ("y", "f8"),
    ("angle", "f8"),  # anticlockwise
    ("velocity", "f8", (2,)),  # of the hull's centre of mass
    ("spin", "f8"),
    ("gas", "f8"),  # what reaches the engine, which lags the pedal
    ("wheel_angles", "f8", (4,)),  # against the hull
    ("wheel_turn_rates", "f8", (4,)),  # of those angles
    ("wheel_velocities", "f8", (4, 2)),
    ("wheel_speeds", "f8", (4,)),  # of rolling, in radians a second
    ("wheel_phases", "f8", (4,)),  # how far they have rolled
    ("on_road", "u1", (4,)),
    ("skidding", "u1", (4,)),
]


def park(car: Record, x: float, y: float, angle: float) -> None:
    """Put a car at rest as Gymnasium's is after its reset.

    That one's wheels start where they would be at angle 0, and turn the hull a little as their joints pull them in.
    """
    twist = -math.sin(angle) * _ORBIT_INERTIA / _INERTIA
    car.angle = angle + twist
    car.x = x + _CENTRE * (math.sin(car.angle) - math.sin(angle))
    car.y = y - _CENTRE * (math.cos(car.angle) - math.cos(angle))
    car.wheel_angles[:] = -twist


def push_wheels(car: Record, rules: Record, gas: float, brake: float) -> None:
    """The first half of a tick: the engine, the brakes and the tyres act on each wheel. Pedals are from 0 to 1."""
    cosine, sine = math.cos(car.angle), math.sin(car.angle)
    car.gas = min(gas, car.gas + _GAS_RISE)
    for wheel in range(4):
        _drive_wheel(car, wheel, 0.0 if wheel < FRONT_WHEELS else car.gas * rules.engine_power, brake)
        right_x, right_y = wheel_axle(car, wheel, cosine, sine)
        _grip(car, wheel, right_x, right_y, rules.road_grip * (1.0 if car.on_road[wheel] else rules.grass_grip))


def move(car: Record, steering: float) -> None:
    """The second half: the wheels take the hull with them. `steering` is the angle wanted, to the right."""
    cosine, sine = math.cos(car.angle), math.sin(car.angle)
    steering_momentum = 0.0
    for wheel in range(4):
        steering_momentum += _steer_wheel(car, wheel, -steering if wheel < FRONT_WHEELS else 0.0)
    velocity_x, velocity_y, spin = _joint_motion(car, cosine, sine, -steering_momentum)
    if _share_motion(car, cosine, sine, velocity_x, velocity_y, spin):
        velocity_x, velocity_y, spin = _joint_motion(car, cosine, sine, 0.0)
        for wheel in range(4):  # the joints drag the hull round by less than its spin, but not the wheels
            car.wheel_angles[wheel] += (car.spin - spin) * TICK
    car.angle += spin * TICK
    car.x += velocity_x * TICK + _CENTRE * (math.sin(car.angle) - sine)
    car.y += velocity_y * TICK - _CENTRE * (math.cos(car.angle) - cosine)


def wheel_axle(car: Record, wheel: int, cosine: float, sine: float) -> tuple[float, float]:
    """The unit vector to a wheel's right, given the cosine and sine of the car's angle."""
    angle = car.wheel_angles[wheel]
    square = angle * angle  # the series are good to 1e-6 within the lock, and far quicker than the library
    along, across = 1 - square / 2 * (1 - square / 12 * (1 - square / 30)), angle * (1 - square / 6 * (1 - square / 20))
    return cosine * along - sine * across, sine * along + cosine * across


def _drive_wheel(car: Record, wheel: int, power: float, brake: float) -> None:
    speed = car.wheel_speeds[wheel]
    speed += TICK * power / (_ROLLING_INERTIA * (abs(speed) + _ENGINE_IDLE))
    speed = 0.0 if brake >= _BRAKES_LOCK else speed - clamped(speed, _BRAKING * brake)
    car.wheel_speeds[wheel] = speed
    car.wheel_phases[wheel] += speed * TICK


def _grip(car: Record, wheel: int, right_x: float, right_y: float, grip: float) -> None:
    """Push a wheel against its tyre's slip, as if it were on its own."""
    velocity = car.wheel_velocities[wheel]
    forward = _TYRE_STIFFNESS * (car.wheel_speeds[wheel] * WHEEL_RADIUS + velocity[0] * right_y - velocity[1] * right_x)
    sideways = -_TYRE_STIFFNESS * (velocity[0] * right_x + velocity[1] * right_y)
    force = math.sqrt(forward * forward + sideways * sideways)
    car.skidding[wheel] = force > _SKID * grip
    impulse = TICK * grip / force if force > grip else TICK
    car.wheel_speeds[wheel] -= impulse * forward * WHEEL_RADIUS / _ROLLING_INERTIA
    velocity[0] += impulse * (sideways * right_x - forward * right_y) / _WHEEL_MASS
    velocity[1] += impulse * (sideways * right_y + forward * right_x) / _WHEEL_MASS


def _steer_wheel(car: Record, wheel: int, wanted: float) -> float:
    """Turn a wheel towards an angle, and return the angular momentum that this takes from the hull."""
    angle, old_rate = car.wheel_angles[wheel], car.wheel_turn_rates[wheel]
    rate = clamped((wanted - angle) / TICK, STEERING_RATE)
    locked = abs(angle) >= _LOCK  # judged before it turns, so a wheel overshoots for a tick
    if locked and rate * angle > 0.0:
        rate = 0.0
    angle += rate * TICK
    car.wheel_angles[wheel], car.wheel_turn_rates[wheel] = clamped(angle, _LOCK + _LOCK_SLOP) if locked else angle, rate
    return _WHEEL_INERTIA * (rate - old_rate)


def _joint_motion(car: Record, cosine: float, sine: float, extra_turning: float) -> tuple[float, float, float]:
    """The velocity and spin of a rigid car with the momentum of the hull and wheels, and this much more angular."""
    momentum_x, momentum_y = _HULL_MASS * car.velocity[0], _HULL_MASS * car.velocity[1]
    turning = extra_turning + (_HULL_INERTIA + 4 * _WHEEL_INERTIA) * car.spin
    turning -= _HULL_ARM * (sine * momentum_y + cosine * momentum_x)
    for wheel in range(4):
        arm_x, arm_y = _arm(wheel, cosine, sine)
        x, y = _WHEEL_MASS * car.wheel_velocities[wheel, 0], _WHEEL_MASS * car.wheel_velocities[wheel, 1]
        momentum_x, momentum_y, turning = momentum_x + x, momentum_y + y, turning + arm_x * y - arm_y * x
    return momentum_x / _MASS, momentum_y / _MASS, turning / _INERTIA


def _share_motion(car: Record, cosine: float, sine: float, velocity_x: float, velocity_y: float, spin: float) -> bool:
    """Give the hull and each wheel its part in a rigid motion. Returns whether the speed limit held any back."""
    car.spin = spin
    x, y = velocity_x - spin * _HULL_ARM * cosine, velocity_y - spin * _HULL_ARM * sine
    kept = least_kept = _within_speed_limit(x, y)
    car.velocity[0], car.velocity[1] = kept * x, kept * y
    for wheel in range(4):
        arm_x, arm_y = _arm(wheel, cosine, sine)
        x, y = velocity_x - spin * arm_y, velocity_y + spin * arm_x
        kept = _within_speed_limit(x, y)
        car.wheel_velocities[wheel, 0], car.wheel_velocities[wheel, 1] = kept * x, kept * y
        least_kept = min(least_kept, kept)
    return least_kept < 1.0


def _within_speed_limit(x: float, y: float) -> float:
    """The share of this velocity that a body may keep."""
    return MAX_SPEED / math.sqrt(x * x + y * y) if x * x + y * y > MAX_SPEED**2 else 1.0


def _arm(wheel: int, cosine: float, sine: float) -> tuple[float, float]:
    x, y = _WHEEL_ARMS[wheel, 0], _WHEEL_ARMS[wheel, 1]
    return cosine * x - sine * y, sine * x + cosine * y
