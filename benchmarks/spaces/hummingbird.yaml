# playfield sweep hummingbird --space benchmarks/spaces/hummingbird.yaml --stop-at 80 --trials 20 --seed 101 --finalists 2
max_steps: 1.4e6..3e6
learning_rate: 0.007..0.028:log
num_epoch: 1..2
batch_size: [1024, 2048, 4096]
gamma: 0.95..0.985
hidden_units: [64, 96, 128]
