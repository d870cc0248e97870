"""Keep three balls in the air with one paddle."""

from playfield import kit

BALLS, RADIUS = 3, 0.05
FLIGHT = 48  # steps from one bounce of a ball to its next
COLOURS = (0xFF5D5D, 0xFFD23F, 0x5EE6A8)


def height(state, ball):
    """The balls take turns to land, and each rises to a height of 1."""
    share = (state.steps - ball * FLIGHT // BALLS) % FLIGHT / FLIGHT
    return 4 * share * (1 - share)


class Juggler(kit.Game):
    class Parameters(kit.GameParameters):
        paddle_width: float = 0.3
        paddle_speed: float = 0.06

    fields = [("paddle", float), ("x", float, BALLS), ("drift", float, BALLS), ("bounces", int)]
    measures = ("bounces",)
    observation_size = 2 + 2 * BALLS
    actions = [kit.discrete("Move", "Stay", "Left", "Right")]
    steps_per_second = 25
    max_episode_steps = 800

    @staticmethod
    def reset(state, world):
        for ball in range(BALLS):
            state.x[ball] = kit.uniform(state, -0.4, 0.4)

    @staticmethod
    def step(state, world, actions, rewards):
        way = (0, -1, 1)[int(actions[0, 0])]
        state.paddle = kit.clamped(state.paddle + way * world.rules.paddle_speed, 1.0)
        for ball in range(BALLS):
            state.x[ball] += state.drift[ball]
            if abs(state.x[ball]) > 1:  # off a wall
                state.x[ball] = kit.clamped(state.x[ball], 1.0)
                state.drift[ball] *= -1
            if height(state, ball) == 0:
                offset = (state.x[ball] - state.paddle) / (world.rules.paddle_width / 2 + RADIUS)
                if abs(offset) > 1:
                    return kit.ENDED
                state.drift[ball] = 0.02 * offset + kit.normal(state, 0.0, 0.004)  # the edge sends it sideways
                state.bounces += 1
                rewards[0] += 1.0
        return kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0], frame[1] = state.paddle, state.steps % (FLIGHT // BALLS)
        for place in range(BALLS):  # in the order that they will land
            ball = (state.bounces + 1 + place) % BALLS
            frame[2 + 2 * place], frame[3 + 2 * place] = state.x[ball] - state.paddle, state.drift[ball]

    @staticmethod
    def script(state, world, player, action):
        gap = state.x[(state.bounces + 1) % BALLS] - state.paddle
        action[0] = 0 if abs(gap) < world.rules.paddle_speed / 2 else 1 if gap < 0 else 2

    @staticmethod
    def draw(state, world, scene):
        kit.background(scene, 0x10151F)
        kit.camera(scene, 0.0, 0.55, 1.5)
        kit.box(scene, 0.0, 0.55, 2 + 2 * RADIUS, 1.4, 0x1D2B3A, radius=0.04)
        kit.box(scene, state.paddle, -0.07, world.rules.paddle_width, 0.04, 0x5EC8FF, radius=0.02)
        for ball in range(BALLS):
            kit.disc(scene, state.x[ball], height(state, ball), RADIUS, COLOURS[ball])
        kit.text(scene, "{} bounces", -0.98, 1.16, 0.06, 0xFFFFFF, number=state.bounces)
