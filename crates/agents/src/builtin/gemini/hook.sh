# Gemini CLI runs this for each hook, with the payload on standard input.
# The arguments are the session's folder, the event, and the command that tells the daemon.
folder=$1 event=$2
shift 2
umask 077
payload=$folder/gemini-payload.$$
trap 'rm -f "$payload"' EXIT

# Gemini CLI runs a tool whose hook fails, unless the hook exits with 2 and says why.
give_up() {
    [ "$event" = BeforeTool ] || exit 0
    echo "sayso could not check this call, because $1" >&2
    exit 2
}

{ cat && echo; } >"$payload" || give_up "it cannot write in $folder"
# In one write, because the hooks of several calls run side by side.
if [ "$event" != AfterTool ]; then
    echo "$PPID" 1<>"$folder/gemini-pid"
    dd if="$payload" bs=16777216 >>"$folder/gemini-hooks.jsonl" 2>/dev/null
fi
"$@" <"$payload" || give_up "its hook failed"
