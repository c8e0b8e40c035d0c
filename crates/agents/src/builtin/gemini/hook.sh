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

# The first Gemini CLI to call is the session's, and after a restart its successor. One that it started is not.
is_the_sessions() {
    [ -z "$GEMINI_CLI" ] || return
    owner=$(cat "$folder/gemini-pid" 2>/dev/null)
    [ "$owner" = "$PPID" ] || { ! kill -0 "$owner" 2>/dev/null && echo "$PPID" >"$folder/gemini-pid"; }
}

{ cat && echo; } >"$payload" || give_up "it cannot write in $folder"
# In one write, because the hooks of several calls run side by side.
if [ "$event" != AfterTool ] && is_the_sessions; then
    dd if="$payload" bs=16777216 >>"$folder/gemini-hooks.jsonl" 2>/dev/null
fi
"$@" <"$payload" || give_up "its hook failed"
