//! Where secrets stand in text and in commands.
//!
//! In each pattern, the named group that matched is the secret. A word in capitals stands for the part of that name.

/// Each part may use those after it.
pub const PARTS: [(&str, &str); 5] = [
    // A command that reads a secret from its input, or a file that keeps one.
    (
        "READER",
        r"(?:--[\w-]*(?:password|passphrase|token|secret|key)-(?:stdin|fd)\b|--with-token\b|--(?:password|passphrase)-file[ =](?:-|/dev/stdin)|-pass(?:in|out)? stdin\b|\bsecrets?[ :](?:create|set|put|add|versions add)\b|\b(?:env add|vault (?:login|kv put|write)|pass insert|secret-tool store|keyring set|sudo -\w*S|chpasswd|(?:smb|ht|vnc)?passwd(?:[ \t]|$)|kinit|cryptsetup|login[ \t]+-\s)|(?:>|\btee[ \t])[ \t]*(?:-a )?[\w./~$-]*(?:(?i:secret|token|password|passwd|pgpass|[_.-]key|[_.-]pass)(?:\.txt)?|secrets/[\w.-]+)(?:\s|$))",
    ),
    // The rest of a simple command, over quotes and continued lines.
    ("REST", r#"(?:[^\n;|&'"\\]|\\(?s:.)|'[^']*'|"(?:[^"\\]|\\(?s:.))*")*"#),
    // What stands between an option and its value.
    ("GAP", r"(?:=|(?:[ \t]|\\\n)+)"),
    // A name such as `GH_TOKEN`, `api-key` or `dbPassword`, but not `tokenizer` or `monkey`.
    (
        "NAME",
        r"(?:[\w.-]*(?:(?i:token|secret|passw(?:or)?d|passphrase|passcode|credentials?|(?:api|app|access|private|secret|auth|license|account|master)key|(?:store|key|require|db|admin|root|ssh)pass|masterauth)|Key|Pass|Pwd)|(?:[\w.-]*[_.-])?(?i:key|pass|auth|pw|psk|jwt|creds|bearer)|[\w.-]+[_-](?i:pwd|pat|salt|pin))",
    ),
    // A value stops before a substitution, so that masking does not hide a command that the shell would run.
    (
        "VALUE",
        r#"(?:\$?'(?P<single>[^'\n]+)|"(?P<double>(?:[^"\n$`\\]|\\[^\n])(?:[^"\n$`\\]|\\[^\n]|\$[\w$!@#])*)|(?:\\")?(?P<bare>[^\s'"$`;&|<>()\\=](?:[^\s'"$`;&|<>()\\]|\$[\w$!@#])*))"#,
    ),
];

/// Secrets that are known wherever they stand.
/// Alternatives that can run on for long stand apart: together, each match of one would wait for the other to fail.
pub const ANYWHERE: [&str; 15] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?P<key>(?:(?:\s|\\n)+(?:Proc-Type: [\w,]+|DEK-Info: [\w,-]+|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]*=[A-Za-z0-9=]*))+(?:(?:\s|\\n)+[A-Za-z0-9+/]+(?:\s|\\n)+-----END)?)",
    r#"(?i)\bauthorization["']?[ \t]*[:=][ \t]*["']?(?:(?:bearer|basic|token|digest|bot|ssws|splunk|oauth|negotiate|ntlm|[\w-]*key)[ \t]+)?(?:\$|(?P<header>[\w.~+/=:-]+))"#,
    r"(?i)\bbearer[ \t]+(?P<token>[\w.~+/=-]{12,})",
    r#"(?i)\bcookie:[ \t]*(?P<cookies>[\w.-]+=[\w.%+/=:-]+(?:; ?[\w.-]+=[\w.%+/=:-]+)*)"#,
    r#"://(?:[^\s/:@'"$`;&|]*:(?P<password>[^\s/'"$`;&|]+)|(?P<token>[\w-]{16,}))@"#,
    r#"\w:(?P<password>[^\s/:'"$`;&|]+)@(?:tcp|unix)\("#,
    r"(?i)(?:[?&](?:[\w-]*signature|sig|code|sas|session(?:_?id)?)|;[ ]?pwd)=(?P<parameter>[\w.%+/=!@#*~-]+)",
    r"(?:hooks\.slack\.com/\w+/|/api/webhooks/|\.office\.com/webhook\w*/|hooks\.zapier\.com/hooks/|api\.telegram\.org/bot)(?P<path>[\w/:@-]+)",
    r#"\bNAME(?:[_-][\w-]*|\d+)?(?:\\?["']\]?)?(?:=|[ \t]+:?=>?[ \t]+|:[ \t]*)VALUE"#,
    r"(?:^|\s)--?(?:NAME|pwd)[ \t]+(?:-|VALUE)",
    r#"(?i)(?:identified (?:with \w+ )?by|password(?:\(| for \S+ =)?)[ \t]*\\?['"](?P<sql>[^\s'"$`;&|\\]+)\\?['"]"#,
    r"(?i)<[\w:-]*(?:password|secret|token|apikey)>(?P<element>[^\s<$`;&|]+)</",
    r"\blogin[ \t]+\S+(?:\s|\\n)+password[ \t]+VALUE",
    r"\b(?P<token>(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|sk-|[sr]k_(?:live|test)_|whsec_|xox[abeprs]-|xapp-|npm_|hf_|pypi-|AIza|GOCSPX-|ya29\.|hv[sb]\.|do[opr]_v1_|dckr_pat_|shp(?:at|ss)_|tskey-|lin_api_|sntry[su]_|gsk_|xai-|sbp_|nfp_|glsa_|pul-|AGE-SECRET-KEY-)[\w-]{16,}|SG\.[\w-]{16,}\.[\w-]+|A[KS]IA[A-Z0-9]{16})",
    r"\b(?P<token>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
];

/// Secrets that only their command gives away: the second pattern is looked for within each match of the first.
pub const IN_COMMANDS: [(&str, &str); 30] = [
    // Options that take a password.
    (r"\b(?:redis|valkey|keydb)-(?:cli|benchmark)\bREST", r"\s(?:-a|(?i:auth))GAPVALUE"),
    (r"\b(?:mysql\w*|mariadb[\w-]*|7z[az]?|(?:un)?rar)\bREST", r"\s-h?pVALUE"),
    (r"\bsshpass(?:[ \t]+-[^p\s]\S*)*[ \t]+-pREST", r"^sshpass.*?\s-p[ \t]*VALUE"),
    (
        r"\b(?:login|mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|cypher-shell|ncftp\w*|rdesktop|user(?:add|mod)|couchbase-cli|beeline|evil-winrm|rabbitmqadmin|influx setup|twine|(?:poetry|uv|flit) publish|altool)[ \t]REST",
        r"\s-p[ \t]*VALUE",
    ),
    (r"\b(?:(?:un)?zip|sqlcmd|bcp|[iot]sql|mosquitto_\w+|ipmitool|ssh-keygen)[ \t]REST", r"\s-P[ \t]*VALUE"),
    (r"\bssh-keygen\bREST", r"\s-N[ \t]*VALUE"),
    (r"\bldap\w+REST", r"\s-\w?wGAPVALUE"),
    (r"\bldappasswd\bREST|\bslappasswd\bREST", r"\s-[as]GAPVALUE"),
    (r"\bsecurity[ \t]+(?:[\w-]+-(?:password|keychain|list)|import)\bREST", r"\s-[wpP]GAPVALUE"),
    (r"\bopenssl\bREST", r"\s(?:-[kK]GAP|-hmacGAP|passwd(?:[ \t]+-\w+)*[ \t]+)VALUE"),
    (r"\b(?:nuget|choco) push\bREST", r"\s-kGAPVALUE"),
    (r"\bsnmp\w+REST", r"\s-[cAX][ \t]*VALUE"),
    (r"\b(?:doctl|influx|vercel|sonar-scanner|codecov)[ \t]REST", r"\s-tGAPVALUE"),
    (r"\b[xw]freerdp\d?\bREST", r"\s/p:VALUE"),
    // A user and a password in one word.
    (
        r"\b(?:curl|https?|xh|lftp|smbclient|rpcclient|etcdctl|ab|grpcurl)[ \t]REST",
        r#"\s(?:-[a-zA-Z]{0,4}u|-[UaAE]|--(?:proxy-)?user|--cert)[ =]?["']?[^\s:,%'"]*[:,%]VALUE"#,
    ),
    (r"\bbundle config\bREST", r#"\s["']?[\w.@-]+:(?://|VALUE)"#),
    (r"\bcurl\bREST", r#"\s(?:-b|--cookie)GAP["']?(?P<cookies>[\w.-]+=[\w.%+/=:-]+(?:; ?[\w.-]+=[\w.%+/=:-]+)*)"#),
    (r"\b(?:sqlplus|rman|expdp|impdp|sqlldr)\bREST", r#"[\s='"]\w+/(?P<password>[^\s@'"$`;&|]+)"#),
    // A password in a fixed place.
    (
        r"\b(?:htpasswd[ \t]+-\w*b\w*|rabbitmqctl[ \t]+(?:add_user|change_password|authenticate_user)|mosquitto_passwd[ \t]+-\w*b|mysqladmin\b.*\bpassword|mc (?:alias set|config host add)|wpa_passphrase|vault (?:login|operator unseal)|(?:cargo|jfrog) login|snyk auth|composer config.* (?:http-basic|github-oauth|bearer)\S*|(?:add-)?authtoken|user-secrets set|pulumi config set|env[: ]set)[ \t]REST",
        r#"(?:[ \t]+-[\w-]+)*[ \t]+(?:-[\w-]*|VALUE)["']?(?:[ \t]+--[\w-]+)*[ \t]*$"#,
    ),
    (r"\b(?:(?i:config)|configure|set(?:env|x)?|nmcli|ENV|put)[ \t]REST", r#"[\s:/'"]NAME["']?[ \t]+(?:-|VALUE)"#),
    // Commands that store secrets, of which every value is one.
    (
        r"\b(?:secrets?(?:manager)?|keyvault|ssm|kms|variables?|ansible-vault)[ \t]REST",
        r"\s(?:-b[ \t=]*|(?:--body|--value|--data|--plaintext|--string-value|--secret-(?:string|value|binary)|encrypt_string)GAP)(?:-|VALUE)",
    ),
    (r"\bcreate[ \t]+secret\bREST", r#"\s--from-literalGAP["']?[\w.-]+=VALUE"#),
    (
        r"\b(?:secrets?[ :](?:set|create|put|add)|config:(?:set|add)|vault (?:kv (?:put|patch)|write))[ \t]REST",
        r#"\s["']?\w[\w.-]*=VALUE"#,
    ),
    (r"\bsecrets?[ :](?:set|put|add)[ \t]REST", r"^\S+(?: \w+)?[ \t]+[A-Z][A-Z0-9_]*[ \t]+(?:-|VALUE)"),
    // What is fed to a command that reads a secret.
    (
        r"\b(?:echo|printf)[ \t]REST(?:\|(?:\s|\\\n)*[^\n;|&]*?)?READER",
        r#"^\w+(?:[ \t]+(?:-\w+|["']?%s(?:\\n)?["']?))*[ \t]+VALUE"#,
    ),
    (r#"--pass\w*-(?:command|cmd)GAP["']echo [^\n'"]*"#, r"echo[ \t]+VALUE"),
    (r"READER[^\n;|&]*<<<REST", r"<<<[ \t]*VALUE"),
    // A name in one place, and its value in the next.
    (
        r#"(?i)\bname["']?:[ \t]*["']?[\w.-]*(?:token|secret|password|key)["']?,?\s+[+ \t]*["']?value["']?:[^\n]*"#,
        r#"(?i:value)["']?:[ \t]*VALUE"#,
    ),
    (r"\bACL SETUSER\b[^\n]*", r#"\s["'\\]?>(?P<password>[^\s'"$`;&|]+)"#),
    (r"\b(?:requirepass|masterauth)[ \t][^\n]*", r"^\w+[ \t]+VALUE"),
];

/// The lines on which a heredoc begins that is fed to a `READER`. The group is its delimiter.
pub const HEREDOCS: [&str; 2] =
    [r#"READER[^\n<]*<<-?[ \t]*['"\\]?(\w+)[^\n]*\n"#, r#"[^<]<<-?[ \t]*['"\\]?(\w+)[^\n]*?READER"#];
