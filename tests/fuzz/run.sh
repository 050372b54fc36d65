#!/bin/bash
# run.sh [SECONDS]: fuzzes each target for so long (default 60), under ASan and UBSan, from a fixed
# seed. An input that fails is left in build-fuzz/; give its path to the target to repeat it.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-60}
top=$PWD
compile=(clang-22 -std=c23 -D_GNU_SOURCE -O1 -g -I"$top/include" "-fsanitize=address,undefined"
    -fno-sanitize-recover=all '-DESCAPEMENT_VERSION="fuzz"')
read -ra libraries <<<"$(pkg-config --libs htslib jansson libdeflate) -lm"

rm -rf build-fuzz/objects
mkdir -p build-fuzz/objects build-fuzz/corpus/{file,region,table}
cd build-fuzz
for source in "$top"/src/{dataset,formats,cohort,table,trees}/*.c \
    "$top"/src/arg/{arg,edges,local_tree,parsimony}.c "$top"/src/{spec/document,tmrca/rows}.c \
    "$top"/src/base/{checked_file,findings,memory,parallel,pipeline,rng,status,text}.c \
    "$top"/tests/fuzz/exercise.c; do
    name=${source#"$top"/} # two directories may have a file of the same name
    "${compile[@]}" -fsanitize=fuzzer-no-link -c "$source" -o "objects/${name//\//_}.o"
done

"${compile[@]}" "$top"/tests/fuzz/pack_seed.c objects/*.o "${libraries[@]}" -o pack_seed
for seed in "$top"/tests/fuzz/seeds/file/*; do
    ./pack_seed "$seed" "corpus/file/$(basename "$seed").packed"
done

for target in file region table; do
    "${compile[@]}" -fsanitize=fuzzer "$top/tests/fuzz/fuzz_$target.c" objects/*.o \
        "${libraries[@]}" -o "fuzz_$target"
    "./fuzz_$target" -seed=1 -max_total_time="$seconds" -max_len=4096 -timeout=10 -verbosity=0 -print_funcs=0 \
        -print_final_stats=1 "corpus/$target" "$top/tests/fuzz/seeds/$target"
done
