# Usage: colliding-files.sh OPT INPUT FOLDER
set -euxo pipefail
opt=$1 input=$2
rm -rf "$3" && mkdir -p "$3/folder" && cd "$3"
cp "$input" in.ll
ln -s in.ll soft && ln in.ll hard && ln -s . here && ln -s new dangling
# Usage: refused ROLE ARGUMENT...
refused() {
  local status=0
  "$opt" -passes='print<memoryssa>,dot-cfg' -cfg-dot-filename-prefix=folder/graph "${@:2}" 2>log || status=$?
  ((status == 1))
  grep "would overwrite .*, which is also $1" log >&2
  cmp "$input" in.ll
  [[ ! -e new ]]
}

for flag in -report -explain-json -pass-remarks-output -dot-cfg-mssa; do
  for path in in.ll ./in.ll "$PWD/in.ll" folder/../in.ll here/in.ll soft hard; do
    refused 'the input' in.ll "$flag=$path" -o new
  done
  refused 'the input' "$flag=in.ll" -o new <in.ll
  for path in new ./new folder/../new here/new dangling; do
    refused 'the output' in.ll "$flag=$path" -o new
  done
  refused 'the output' in.ll "$flag=redirected" >redirected
done
refused 'the input' in.ll -report=- >>in.ll
refused 'the file of -explain-json' in.ll -explain-json=dangling -report=here/new -disable-output
[[ -z $(ls folder) ]]

# The names of graphs come from the module.
"$opt" in.ll -passes=dot-cfg -cfg-dot-filename-prefix=folder/graph -disable-output
graph=$(ls folder/* | tail -n 1)
rm folder/*
refused 'the output' in.ll -o "$graph"
[[ -z $(ls folder) ]]
ln in.ll "$graph"
refused 'the input' in.ll -o new

# Nothing is lost in a device or a stream, or in an output that is not written.
"$opt" -O2 in.ll -report=/dev/null -explain-json=/dev/null -o /dev/null
"$opt" -O2 in.ll -pass-remarks-output=- >both
grep -q '^Pass:' both && grep -q '^define' both
"$opt" -O2 in.ll -report=new -o new -disable-output
grep -qi '<html' new
