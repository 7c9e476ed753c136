compare:
  baseline: b63b8aaabbe8fcf3
  hollow: 8815d68eed658c0c
  training: 8e0f87577da4c057
  triangles: 9d10e2c0fe703b23
count:
  baseline: 6b831ea868da1963
  hollow: 825d973d103487b7
  pentagons: 5e9ed1101cc87e27
  squares: 0f0e1506a166544d
  swapped-colours: 2cefeb0d54e0b6e6
  training: 14726457825e08f4
  triangles: b35817a623569a66
  varied-sizes: 9ebe786ca19abd0c
edges:
  baseline: eb62c9d6732f8a9c
  scaled-down: 5e7ac469a9f6b5de
  scaled-up: 878ddd06725c6030
  training: 974c73c27b31acf4
