# playfield sweep racer --space benchmarks/spaces/racer.yaml --stop-at 220 --trials 20 --seed 101 --finalists 2
max_steps: 1e6..3e6
learning_rate: 0.002..0.012:log
weight_decay: 0.05..0.5:log
buffer_size: [4096, 8192, 16384]
batch_size: [1024, 2048, 4096]
lambd: 0.75..0.95
gamma: 0.95..0.985
hidden_units: [32, 48, 64]
