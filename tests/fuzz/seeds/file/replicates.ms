ms 4 2 -t 5 -r 4 1000
1 2 3

//
segsites: 2
positions: 0.1 0.75
01
10
11
00

//
segsites: 0
