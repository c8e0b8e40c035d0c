# Copilot CLI runs this for each hook, with the payload on standard input. It refuses a call whose hook fails.
# The arguments are the event, the folder of transcripts as in a JSON string, the file that notes the transcripts, the
# file that notes a prompt, and the command that tells sayso.
event=$1 transcripts=$2 followed=$3 prompted=$4
shift 4
payload=$(cat) || exit

case $event:$payload in
userPromptSubmitted:*'"parentAgentId":"'*) exit 0 ;;
userPromptSubmitted:*'"sessionId":"'*)
    id=${payload#*'"sessionId":"'}
    printf '{"transcript_path":"%s/%s/events.jsonl"}\n' "$transcripts" "${id%%'"'*}" >>"$followed"
    echo >"$prompted"
    ;;
esac
said=$(printf '{"hook_event_name":"%s","transcripts":"%s","input":%s}' "$event" "$transcripts" "$payload" | "$@") || exit
printf %s "$said"
# All that sayso says before a call is a refusal. Any other output beside it would void that, but not this exit code.
[ "$event" != preToolUse ] || [ -z "$said" ] || exit 2
