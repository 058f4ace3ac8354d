# Read the folder NOTES_DIR freely, and write to it with approval, through the filesystem MCP server:
#   npm install --global @modelcontextprotocol/server-filesystem
version: 1
listen: ${LISTEN:-127.0.0.1:8080}

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

people:
  support1: {slack: U0SUPPORT1}
  lead1: {slack: U0LEAD1}
  lead2: {slack: U0LEAD2}

roles:
  team: [support1, lead1, lead2]
  leads: [lead1, lead2]

admins: [leads]

sessions:
  start: [team]

mcp_servers:
  files:
    command: [mcp-server-filesystem, "${NOTES_DIR}"]
    env:
      PATH: {plain: "${PATH}"}   # for its script to find node

actions:
  read_note:
    description: Read a note.
    args:
      name: &name {type: string, pattern: '^[a-z0-9][a-z0-9-]{0,62}$'}
    rules:
      - allow: true
    run:
      mcp:
        server: files
        tool: read_text_file
        arguments: {path: "${NOTES_DIR}/{name}.md"}
        read_only: true
        as_text: true

  write_note:
    description: Write a note, replacing any that has its name.
    args:
      name: *name
      content: {type: string, maxLength: 8000}
    facts:
      replaces:   # on the card, and an edit in the meantime makes the request stale
        mcp:
          server: files
          tool: read_text_file
          arguments: {path: "${NOTES_DIR}/{name}.md"}
          as_text: true
          null_errors: [ENOENT]
    one_at_a_time: args.name
    rules:
      - approve: {by: [leads]}
    card:
      title: Write the note {{.args.name}}
      diffs:
        Text: {before: "{{.facts.replaces}}", after: "{{.args.content}}"}
    run:
      mcp:
        server: files
        tool: write_file
        arguments: {path: "${NOTES_DIR}/{name}.md", content: "{content}"}
        failed_errors: [Access denied]
