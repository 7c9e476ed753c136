1 to 30 in three sets: dfab07b2928a463e
1 to 32: 7a0c366f96ac6398
Circle areas: 289074a2b9ede8ee
Clustering: 89142633f28de90e
Connectedness: 8dc957dd31e8e02e
Field size: 0e94eb0e877e75d4
Intermixed dots: cc41fca31b4e7c33
Intermixed dots (crossed): 261516b764c9e5c6
Line lengths: 5ec58dfa0dec586d
Orientation coherence: b98200dde8d853d2
Pairs to compare: 22ade38632f02fa3
Regularity: eda9a55e8f85d79c
Side-by-side dots: 82d79a00122636de
Side-by-side dots (crossed): 6d30c59262e096c0
Whole numbers: b3f0e73515b18122
