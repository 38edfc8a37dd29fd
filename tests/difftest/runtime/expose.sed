# Makes visible what one thread cannot otherwise see. Runs on IR that is about to be executed, never before `opt`.

# Each volatile load and store is counted.
/^ *\(%[^ ]* = load\|store\) volatile /i\
  call void @count_volatile()

# Between a release of @lock and the next acquire, another thread reads and writes @guarded.
/ = load atomic i32, ptr @lock /i\
  call void @other_thread()

$a\
declare void @count_volatile()\
declare void @other_thread()
