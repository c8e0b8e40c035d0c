# Makes the tree that the tests look at. Each file's content is its own, and is as long as its name and two more bytes.
put() { for file in "${@:2}"; do mkdir -p "$(dirname "$file")"; echo "$1$file" > "$file"; done; }
start() { git init -q -b main --template= "$1"; }
git config --global user.name Tester
git config --global user.email tester@example.com
git config --global maintenance.auto false

start .
printf '%s\n' .env '*.log' build/ node_modules/ > .gitignore
put 1 README.md Makefile src/{main,edited,staged,both,gone}.c src/deep/util.h docs/{guide,old}.md 'app/[id]/page.tsx'
put 1 retired.txt build/kept.txt shape
git add -f .
git commit -qm First
git tag first
git rm -q retired.txt shape
put 2 docs/guide.md docs/later.md shape/inner
git add .
git commit -qm Second
git branch twin

put 3 src/{staged,both,added}.c
git add src
put 4 src/{edited,both}.c
rm src/gone.c
put 5 notes.txt 'two words.txt' two retired.txt 'tab	and "é".txt' src/new.c .hidden scratch/{a,b}.tmp scratch/sub/C.TMP
put 5 part{1,2,3,10}.dat backup/src/{main,other}.c backup/README.md shape/loose
put 6 .env run.log src/debug.log build/out.o node_modules/left/{index.js,cache.tmp}
put 7 ../outside/{data.txt,more/deep.txt}
mkdir -p hollow/inner/most vacant
: > scratch/blank
head -c 5000 /dev/zero > scratch/large.bin
touch -t 202001010000 scratch/a.tmp run.log
ln -s ../outside door
ln -s ../outside/data.txt pointer
ln -s nowhere dangling

start nested
put 8 nested/lib.c
git -C nested add .
git -C nested commit -qm Only
put 8 nested/loose.c
