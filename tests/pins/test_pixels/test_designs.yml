1 to 30 in three sets: dfab07b2928a463e
Circle areas: 289074a2b9ede8ee
Intermixed dots: cc41fca31b4e7c33
Intermixed dots (crossed): 261516b764c9e5c6
Line lengths: 5ec58dfa0dec586d
Side-by-side dots: 82d79a00122636de
Side-by-side dots (crossed): 6d30c59262e096c0
Whole numbers: b3f0e73515b18122
