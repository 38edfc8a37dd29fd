# Usage: output-files.sh OPT INPUT FOLDER
set -euxo pipefail
opt=$1 input=$2
rm -rf "$3" && mkdir -p "$3" && cd "$3"
refused() { local status=0; "$@" 2>log || status=$?; ((status == 1)); }
"$opt" -O2 <"$input" >expected
for n in $(seq 20000); do echo "@g$n = global i32 $n"; done >large.ll

# The output may be the input, and keeps its permissions.
cp "$input" same.ll && chmod 640 same.ll
"$opt" -O2 same.ll -o same.ll
diff <(tail -n +3 expected) <(tail -n +3 same.ll)
[[ $(stat -c %a same.ll) == 640 ]]

# Bad input leaves an old output alone, and makes no new one.
echo precious >old
refused "$opt" -o old <<<'define oops'
refused "$opt" -o new <<<'define oops'
[[ $(<old) == precious && ! -e new ]]

# A write that fails halfway, as on a full disk, is reported and leaves nothing behind.
(set +x; trap '' XFSZ; ulimit -f 8; refused "$opt" large.ll -o old)
grep "cannot write 'old': File too large" log
[[ $(<old) == precious && -z $(find . -name '.opt-*') ]]
refused "$opt" "$input" -o /dev/full
grep 'No space left on device' log
refused "$opt" "$input" >/dev/full
refused "$opt" "$input" -o absent/out.ll
grep "cannot write 'absent/out.ll'" log

# Here the same limit kills the process in the middle of its write.
status=0
(set +x; ulimit -c 0 -f 8; exec env --default-signal=XFSZ "$opt" large.ll -o old) || status=$?
[[ $(kill -l "$status") == XFSZ && $(<old) == precious ]]

# Links stay links, even if they lead nowhere yet.
ln -s old link && ln -s later dangling && ln -s loop loop
"$opt" -O2 -o link <"$input"
"$opt" -O2 -o dangling <"$input"
[[ -L link && -L dangling ]]
diff expected old
diff expected later
refused "$opt" "$input" -o loop

# Devices, pipes and descriptors are written to, and never replaced.
mkfifo pipe
"$opt" -O2 -o pipe <"$input" &
diff expected pipe
wait $!
[[ -p pipe ]]
"$opt" "$input" -o /dev/null
[[ -c /dev/null ]]
echo kept >appended
"$opt" -O2 -o /dev/stdout <"$input" >>appended
diff <(echo kept; cat expected) appended

# A reader that has seen enough is no error.
"$opt" large.ll 2>log | head -c 1 >/dev/null
[[ ! -s log ]]
