-- A database that release c4d30e7 (schema 0008) made, through a fake Telegram and a fake model, as sqlite3's dump.
-- Never edit or regenerate it: it stands for what users have stored. The people are invented.
--   7001 Amy  two answered turns, a hidden address and password, a memory
--   7002 Ben  a held message
--   7003 Cy   a turn that is parked for the approval vtwkc
--   7004 Dee  a schedule, due ten minutes later
--   7005 Eli  a reply that was not sent yet
--   7006 Flo  a message in a turn that the stop cut off
--   7007 Gus  paired
--   7008 Hal  a summary, a plan, and a handoff that was cut off
BEGIN TRANSACTION;
CREATE TABLE actions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	done_at DATETIME NOT NULL, 
	admin TEXT NOT NULL, 
	via TEXT NOT NULL, 
	what TEXT NOT NULL, 
	message_id INTEGER, 
	channel TEXT NOT NULL, 
	user_id TEXT NOT NULL
);
INSERT INTO "actions" VALUES(1,'2026-12-31 07:39:39.962646','root','command line','Approved a pairing',NULL,'telegram','7007');
CREATE TABLE agent_spending (
	day DATE NOT NULL, 
	agent TEXT NOT NULL, 
	shard INTEGER NOT NULL, 
	cost BIGINT NOT NULL, 
	CONSTRAINT agent_spending_pkey PRIMARY KEY (day, agent, shard)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
CREATE TABLE budget_warnings (
	digest BLOB NOT NULL, 
	day DATE NOT NULL, 
	CONSTRAINT budget_warnings_pkey PRIMARY KEY (digest)
);
CREATE TABLE calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id INTEGER NOT NULL, 
	message_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	tool TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	real_values JSON NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	untold BOOLEAN NOT NULL, 
	code TEXT, 
	expires_at DATETIME, 
	decided_by TEXT NOT NULL, 
	decided_at DATETIME, 
	result TEXT NOT NULL, asked_at DATETIME, started_at DATETIME, ended_at DATETIME, 
	CONSTRAINT calls_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE, 
	CONSTRAINT calls_message_id_fkey FOREIGN KEY(message_id) REFERENCES verdicts (id) ON DELETE CASCADE
);
INSERT INTO "calls" VALUES(1,1,2,2,'remember','{"text": "The office is at [EMAIL_ADDRESS_1]"}','[]','done','it acts only within its chat',0,NULL,NULL,'',NULL,'Remembered, as 1.',NULL,'2026-12-31 07:39:39.344142','2026-12-31 07:39:39.349517');
INSERT INTO "calls" VALUES(2,4,4,2,'remember','{"text": "Cy likes tea"}','[]','done','it acts only within its chat',1,NULL,NULL,'',NULL,'Remembered, as 2.',NULL,'2026-12-31 07:39:39.427150','2026-12-31 07:39:39.431257');
INSERT INTO "calls" VALUES(3,4,4,4,'forget','{"id": 2}','[]','asking','tools.rules[1]',0,'vtwkc','2026-12-31 08:39:39.471442','',NULL,'','2026-12-31 07:39:39.471439',NULL,NULL);
INSERT INTO "calls" VALUES(4,5,5,2,'schedule','{"at": "2026-12-31T07:49:39+00:00", "prompt": "Remind Dee of [EMAIL_ADDRESS_1]"}','[]','done','it acts only within its chat',0,NULL,NULL,'',NULL,'Schedule 1 will first run at 2026-12-31T08:49+01:00.',NULL,'2026-12-31 07:39:39.531296','2026-12-31 07:39:39.537617');
INSERT INTO "calls" VALUES(5,7,7,2,'plan','{"steps": ["read", "write"], "done": 1}','[]','done','it acts only within its chat',0,NULL,NULL,'',NULL,'The plan is shown.',NULL,'2026-12-31 07:39:39.988788','2026-12-31 07:39:39.997654');
INSERT INTO "calls" VALUES(6,7,9,2,'handoff','{"to": "writer", "intent": "handoff", "artifact_type": "draft", "summary": "Draft the note"}','[]','done','it acts only within its chat',0,NULL,NULL,'',NULL,'It takes effect when your turn ends. If you have not written the work out yet, do so now.',NULL,'2026-12-31 07:39:44.072284','2026-12-31 07:39:44.076088');
CREATE TABLE contexts (
	conversation_id INTEGER NOT NULL, 
	history_after INTEGER NOT NULL, 
	plan_reply_id INTEGER, 
	written_at DATETIME NOT NULL, 
	user_ids TEXT NOT NULL, 
	"plan" TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	CONSTRAINT contexts_pkey PRIMARY KEY (conversation_id), 
	CONSTRAINT contexts_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "contexts" VALUES(7,4,11,'2026-12-31 07:39:40.079742','<7008>','✓ read
→ write','The launch is in May.

The plan at that point:
✓ read
→ write');
CREATE TABLE conversations (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	channel TEXT NOT NULL, 
	chat_id TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	aside TEXT NOT NULL, 
	direct BOOLEAN NOT NULL, 
	owner_id TEXT NOT NULL, 
	route BLOB, 
	joined_at DATETIME, 
	active_at DATETIME NOT NULL
);
INSERT INTO "conversations" VALUES(1,'telegram','7001','','',1,'7001',NULL,'2026-12-31 07:39:39.000000','2026-12-31 07:39:39.323099');
INSERT INTO "conversations" VALUES(2,'telegram','7002','','',1,'7002',NULL,'2026-12-31 07:39:39.000000','2026-12-31 07:39:39.372279');
INSERT INTO "conversations" VALUES(3,'telegram','7009','','',0,'',NULL,NULL,'2026-12-31 07:39:39.580474');
INSERT INTO "conversations" VALUES(4,'telegram','7003','','',1,'7003',NULL,'2026-12-31 07:39:39.000000','2026-12-31 07:39:39.394123');
INSERT INTO "conversations" VALUES(5,'telegram','7004','','',1,'7004',NULL,'2026-12-31 07:39:39.000000','2026-12-31 07:39:39.536542');
INSERT INTO "conversations" VALUES(6,'telegram','7007','','',1,'7007',NULL,NULL,'2026-12-31 07:39:39.579794');
INSERT INTO "conversations" VALUES(7,'telegram','7008','','',1,'7008',NULL,'2026-12-31 07:39:39.000000','2026-12-31 07:39:44.135284');
INSERT INTO "conversations" VALUES(8,'telegram','7005','','',1,'7005',NULL,'2026-12-31 07:39:48.000000','2026-12-31 07:39:48.047499');
INSERT INTO "conversations" VALUES(9,'telegram','7006','','',1,'7006',NULL,'2026-12-31 07:39:49.000000','2026-12-31 07:39:49.074851');
CREATE TABLE cursors (
	channel TEXT NOT NULL, 
	caught_up_at DATETIME NOT NULL, 
	CONSTRAINT cursors_pkey PRIMARY KEY (channel)
);
INSERT INTO "cursors" VALUES('web','2026-12-31 07:39:36.366195');
INSERT INTO "cursors" VALUES('api','2026-12-31 07:39:36.366765');
INSERT INTO "cursors" VALUES('telegram','2026-12-31 07:39:36.372067');
CREATE TABLE hires (
	id INTEGER NOT NULL, 
	hire_id INTEGER NOT NULL, 
	canceled_at DATETIME, 
	sealed BLOB NOT NULL, 
	CONSTRAINT hires_pkey PRIMARY KEY (id), 
	CONSTRAINT hires_id_fkey FOREIGN KEY(id) REFERENCES verdicts (id) ON DELETE CASCADE, 
	CONSTRAINT hires_hire_id_fkey FOREIGN KEY(hire_id) REFERENCES verdicts (id) ON DELETE CASCADE
);
CREATE TABLE history (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id INTEGER NOT NULL, 
	user_ids TEXT NOT NULL, 
	ended_at DATETIME NOT NULL, 
	size INTEGER NOT NULL, 
	messages TEXT NOT NULL, 
	CONSTRAINT history_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "history" VALUES(1,1,'<7001>','2026-12-31 07:39:39.306432',1426,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7001\" message_id=\"1\" user=\"Amy\" user_id=\"7001\" ts=\"2026-12-31T07:39:39Z\">\nmail [EMAIL_ADDRESS_1], and my password is [SECRET_1]\n</channel>","timestamp":"2026-12-31T07:39:39.273427Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Heard: mail [EMAIL_ADDRESS_1], and my password is [SECRET_1]","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.296220Z","request_timestamp":"2026-12-31T07:39:39.278453Z","duration":"PT0.02076S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
INSERT INTO "history" VALUES(2,1,'<7001>','2026-12-31 07:39:39.360271',2817,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7001\" message_id=\"3\" user=\"Amy\" user_id=\"7001\" ts=\"2026-12-31T07:39:39Z\">\nremember the office\n</channel>","timestamp":"2026-12-31T07:39:39.328440Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"remember","args":"{\"text\": \"The office is at [EMAIL_ADDRESS_1]\"}","tool_call_id":"call_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.333780Z","request_timestamp":"2026-12-31T07:39:39.329356Z","duration":"PT0.005689S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"remember","content":"Remembered, as 1.","tool_call_id":"call_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:39:39.352231Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Kept.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.357497Z","request_timestamp":"2026-12-31T07:39:39.353166Z","duration":"PT0.005651S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
INSERT INTO "history" VALUES(3,5,'<7004>','2026-12-31 07:39:39.559590',2906,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7004\" message_id=\"9\" user=\"Dee\" user_id=\"7004\" ts=\"2026-12-31T07:39:39Z\">\nremind me of [EMAIL_ADDRESS_1]\n</channel>","timestamp":"2026-12-31T07:39:39.505223Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"schedule","args":"{\"at\": \"2026-12-31T07:49:39+00:00\", \"prompt\": \"Remind Dee of [EMAIL_ADDRESS_1]\"}","tool_call_id":"call_3","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.515024Z","request_timestamp":"2026-12-31T07:39:39.505986Z","duration":"PT0.010211S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"schedule","content":"Schedule 1 will first run at 2026-12-31T08:49+01:00.","tool_call_id":"call_3","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:39:39.543995Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Scheduled.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.552801Z","request_timestamp":"2026-12-31T07:39:39.544821Z","duration":"PT0.009149S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
INSERT INTO "history" VALUES(4,7,'<7008>','2026-12-31 07:39:40.020131',2807,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7008\" message_id=\"15\" user=\"Hal\" user_id=\"7008\" ts=\"2026-12-31T07:39:39Z\">\nplan the launch\n</channel>","timestamp":"2026-12-31T07:39:39.973061Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"plan","args":"{\"steps\": [\"read\", \"write\"], \"done\": 1}","tool_call_id":"call_4","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.977531Z","request_timestamp":"2026-12-31T07:39:39.973824Z","duration":"PT0.004916S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"plan","content":"The plan is shown.","tool_call_id":"call_4","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:39:40.004107Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Planned.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:40.013312Z","request_timestamp":"2026-12-31T07:39:40.005188Z","duration":"PT0.009329S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
INSERT INTO "history" VALUES(5,7,'<7008>','2026-12-31 07:39:44.098038',2954,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7008\" message_id=\"22\" user=\"Hal\" user_id=\"7008\" ts=\"2026-12-31T07:39:44Z\">\nhave a note drafted\n</channel>","timestamp":"2026-12-31T07:39:44.051481Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"handoff","args":"{\"to\": \"writer\", \"intent\": \"handoff\", \"artifact_type\": \"draft\", \"summary\": \"Draft the note\"}","tool_call_id":"call_5","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:44.060082Z","request_timestamp":"2026-12-31T07:39:44.052318Z","duration":"PT0.008854S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"handoff","content":"It takes effect when your turn ends. If you have not written the work out yet, do so now.","tool_call_id":"call_5","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:39:44.079175Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Handing over.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:44.087556Z","request_timestamp":"2026-12-31T07:39:44.079970Z","duration":"PT0.008852S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
INSERT INTO "history" VALUES(6,8,'<7005>','2026-12-31 07:39:48.060416',1378,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7005\" message_id=\"25\" user=\"Eli\" user_id=\"7005\" ts=\"2026-12-31T07:39:48Z\">\nunsent for [EMAIL_ADDRESS_1]\n</channel>","timestamp":"2026-12-31T07:39:48.052067Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"Heard: unsent for [EMAIL_ADDRESS_1]","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:48.057755Z","request_timestamp":"2026-12-31T07:39:48.052843Z","duration":"PT0.006088S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	conversation_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	progress_id INTEGER, 
	waived JSON NOT NULL, 
	starts INTEGER NOT NULL, 
	since DATETIME NOT NULL, 
	brief BLOB, 
	sealed BLOB NOT NULL, 
	CONSTRAINT inbox_pkey PRIMARY KEY (id), 
	CONSTRAINT inbox_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE, 
	CONSTRAINT inbox_id_fkey FOREIGN KEY(id) REFERENCES verdicts (id) ON DELETE CASCADE, 
	CONSTRAINT inbox_progress_id_fkey FOREIGN KEY(progress_id) REFERENCES progress (id) ON DELETE SET NULL
);
INSERT INTO "inbox" VALUES(3,2,'held',NULL,'[]',0,'2026-12-31 07:39:39.372605',NULL,X'88126BDE549A1C42E5D4FC24945FF98503DE5CCBD5C81AA02C9F3F0A1408B68D62B0560099AEA2091F3B53A3FD0FFE614D681B7B7507E130A4C301AD044E4E5F50D6FC691BDE4ADE5E6A50276E26C5D325C4C370152FB067A5E25F5338456559E112C4DB3E53720EFC34B6CE3BAAFEA428A948E00063148EDC1D40A8AE31017DC4576CF537EF974C8EE75943A3EFDB71658746FC92300AF09A00B7F384CDD5C1EEEB06A8491D78A20A68768111EB7A91C1E2D8DD96D8B90C924144DCDF2193DDAB274751BB1EF51D7C7BC66E24F3B130DA64A1021599D0883D651859BE40791CA4A8635256180B4CC11F1CD37DC50B04116354657CF4817D10D3E84E83BFC66DC1DD798485C47E1C675CB17AAD32A5A79DB9AB55827644C3E0AD627BD4BECC4B097CE18D4422A9A7A471E5D73B4D2C26A26194D415910462B0731F67FF13764E1CDF787A76B559EB2FA65B319BEAE61A0F0D8EA5761E908A299C6772B4EE6E41DC85E625A35C08CE57D11291E9AA9434DA1DDC581DEC4E65C3009791A10768F42ADD495440');
INSERT INTO "inbox" VALUES(4,4,'parked',4,'[]',0,'2026-12-31 07:39:39.394411',NULL,X'0DA91DBC2EE884650AAD07F36618B602F1F94C96FB3465B8DFDD1A777DDA108406A25486CD7E595D4852436F11169D9ED4E5CEC0468E1985C0AC49FB78AB36524CE97C43D1EA1072A809AFDE02CF81B729D58F9C245F73F4F91619B91E9212F33FD3D7162028D363609A3FA17686FBDA3BD591BAFD8C2F79A309F594B6466B42165C0DF792196A37357DF854119006CA37BC08650B747002832737A8C6E3B7EDF00EC3F4015A719E70DD79DBF3B5243C165DA63A17E1F8C425AEE9AF3B435E382B05D9B6BF32032F0D4FCD8D46B573E8EB4EAB1230A14A94D46B4D2A26F5AB73FFF27A943EE9BBF5C2F0D879EF5D8F55C79E1F34A5D3CA328FC3D202778C69AB9B34D412284A7AD401F1D9E166916EA48CE3C375E1FB488BD7AC00FAFA6AABF18372E375C9252AB10450D8282AAE432193BF580881E4292D7AC3AE0FF3A687E5ACD8B32D13C34AACE66FD2C5A58502CF8B669BD9135891F3A675E6B89918E44691DADC29FCEC00AF');
INSERT INTO "inbox" VALUES(10,7,'taken',NULL,'[]',1,'2026-12-31 07:39:44.135501',X'38E55728974B9BE5396211C11E333547220BFCC269079FCCAA7CBE79626F470CDB3F9FD8CE66F5EED1D82559B6905D04D962F4FBF0822CFE617312B9F22B84F7173E347E79A0788EFECCD76093A5DACEE3505D48584280BE017520D67FE2BB4186DFEB6B77CA0BED8B8FD23A9B389C5D26AA5ED8E63326DA275A47E8F5914C85A22A5DA761D1859CBF4627DEC53229503454A3501D4546FD6B278E52463963830C70BA39CF5E0E3BFCB93473BB4DB27C28B411CC203585EC30DC9CB18ACF8CF2026C63B2C2C5322CFCCF222D66CA06E32CD3E773C65406A22E730EDEE53EE713A1C6C0279D2921AF542C9AAB33034444B1B75BB0AF1E3C5F3C5173F2933FA2C56635BB84C2E5529E00592A2F6F39A200CE899A3D6CBEE3D6E35D770404D34316EAF3BADA3F8C082FDEDA6F420542D10D253A2E3FF02065ECA379005F45BEFB83B9C5543E67F1A57D10172CA904C0E117F9F81E40354FAC0C8ED1681002A17A0DC6BF9D19AB0D0229ED645CBA894D76873D29E184EDE54DA000E21A554B4BE6704C84B32F18B622D21C1C334695B6F3AAAF1870FD769D48179A02069E3484153BD25244E1E155B84815C8E1A6A67779D1BC7E09344CA120563091AD9DC5330A8B574535992EC711C4E6F54F950F3A721608943F3B63C7A979D81DEF75E1E65AE18D1844438547549BA5E76DD6DAAEE822F5F07D2E7BB0C566ED164F1042923D6597C9CA626491FBDF285525A4F077568059C4740E5CABB78A9BC437',X'2B1D8074671346D2AFD810A87836CB650152BE6FBB8E6ABA9989C8563D6C26AFADAF85BDB7807D2FE3145B12844E36E0784BA1DCC616BA9CE93915E8D3D89C97F54F4CF3260D47704FCC1F325647E57712D405B49E8CFDE45CE883DD424AC0D825E597BE97E4C9223E7E85A6F980D50FACF3DBEF651ED6E4BCB0CDBC40D22EE1FADA56A08E8DC72F14C05327886C59271456FC87AD8B931D4DD3F34D81D222426152E129BEA1F993BD23D1838F884DA3915BD3D3FF2A8E08101CC5653F0858DB8588D35BCCB0B646A34885E9C318A2980250C459CE378B718F9A9A5DCBC889700BA43F4D6EDBC74582864B22EDC35E901EC3E1A364991BFE70EF5DE35307ECE49C006E7749D98F26EE4C6AC915E250442ADE9E991BDEA25F61CFEB96A203E2FBDE3CEBB1B6C35D1E6C206D02812E523CB2CD3530412B722B74DBCDA8802BA22D5E75EB60CD9520A9B306AFA385FE16FEB2D71478BF319D5CF7F35F105B80DBADBC3EF558B4B44F1A577CFE934C6BB475C556EE6446008CEF794AB518C10EBBF047B15FE8CA450756AE68');
INSERT INTO "inbox" VALUES(12,9,'taken',NULL,'[]',1,'2026-12-31 07:39:49.075094',NULL,X'00C5DC9091A7868BE0BBDEDF74BB9D8ACBE7C1D3D1EA1661B6B6D4564F8B6B4DC5C8D456E04BCAC90208DE27D9FFC6CA2036482D4F653DE1F108D0D3545178197A27F6B28A82B0D43A7C8225F35CB4548E2D8F6AD087E06677F180FDE420828E0F47DD6B0D8572A28021347CF9DBC038AD56541205CB4BCF1CF012B6021D6A43331B00EAA2A06864EA10CA473196FB742EE81C28FC4F1C5724507B0880564115CEF507C4FEB68AD2006894589CDC0EECADEAEB5C3837E1EDEC1AF7587DFE7C9FE26660D9B73C9F46C499E0585F7155227CF663B73F63C8A31B2730B2F15CC659593C6D684F835AF2FAD28EC20DD91446DCAC712F03556A5D6FD3000A03135FA05DBA8B028EA35596E32BC806E2B574ECBF53BA5F1D36AFB786EE3941A47CC57B4E9ED694AE5BEA9DE5B2A9063B4785C868B83849D3C02553D0369B06DD1CF6164C82BFC7F3CCE6A500EF874D8F552DC637CE3C4AFC9175D97ACEC0E40AC912556AF5A0A78D9744C4826411');
CREATE TABLE keyring (
	id INTEGER NOT NULL, 
	sealed BLOB, 
	CONSTRAINT keyring_pkey PRIMARY KEY (id)
);
INSERT INTO "keyring" VALUES(1,X'7095E7BF1CADCCACC855E32DE8F83E57C5496300518D93A594568FF676B6E2040A06A9FB827D24221F3EC65874F229E9AC7C88302D9DBA0D99F5E023ADB5B94E98A881AE9CDF52D1DF600D6325EA9DB600E2DA1EF5C6DC100CDB72452E24C266E361E670D4B42D60666D8C97');
CREATE TABLE memories (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	channel TEXT NOT NULL, 
	chat_id TEXT NOT NULL, 
	user_ids TEXT NOT NULL, 
	kept_at DATETIME NOT NULL, 
	text TEXT NOT NULL, 
	words TEXT NOT NULL
);
INSERT INTO "memories" VALUES(1,'telegram','7001','<7001>','2026-12-31 07:39:39.349362','The office is at [EMAIL_ADDRESS_1]','1 addres at email i office the');
INSERT INTO "memories" VALUES(2,'telegram','7003','<7003>','2026-12-31 07:39:39.431158','Cy likes tea','cy like tea');
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id INTEGER NOT NULL, 
	message_id INTEGER, 
	turn_id INTEGER, 
	call_id INTEGER, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	route BLOB, 
	draft_id TEXT, 
	replaces INTEGER, 
	posted_id TEXT, 
	parts_sent INTEGER NOT NULL, 
	unsure BOOLEAN NOT NULL, 
	repeats INTEGER NOT NULL, 
	refusals INTEGER NOT NULL, 
	unknowns INTEGER NOT NULL, 
	not_before DATETIME NOT NULL, 
	error TEXT NOT NULL, 
	queued_at DATETIME NOT NULL, 
	text TEXT NOT NULL, ended_at DATETIME, posted_ids TEXT DEFAULT '' NOT NULL, 
	CONSTRAINT outbox_call_id_fkey FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT outbox_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "outbox" VALUES(1,1,1,1,NULL,'bd9e2097-36a0-4b04-a1ba-bd5de2bac86e','answer','sent',NULL,NULL,NULL,'2',1,0,0,0,0,'2026-12-31 07:39:39.310101','','2026-12-31 07:39:39.310114','Heard: mail [EMAIL_ADDRESS_1], and my password is [SECRET_1]','2026-12-31 07:39:39.320548','<2>');
INSERT INTO "outbox" VALUES(2,1,2,2,NULL,'20aa420e-458e-493a-9e2f-1662222c5314','answer','sent',NULL,NULL,NULL,'4',1,0,0,0,0,'2026-12-31 07:39:39.361672','','2026-12-31 07:39:39.361683','Kept.','2026-12-31 07:39:39.368342','<4>');
INSERT INTO "outbox" VALUES(3,2,3,NULL,NULL,'7872dc41-d474-47a5-81ac-78c69b71355d','notice','sent',NULL,NULL,NULL,'6',1,0,0,0,0,'2026-12-31 07:39:39.373475','','2026-12-31 07:39:39.373487','Your message is waiting for an admin to look at it.','2026-12-31 07:39:39.389000','<6>');
INSERT INTO "outbox" VALUES(4,3,NULL,NULL,NULL,'03f207ec-f578-45ba-9cf3-f1eea6e6d3bf','notice','sent',NULL,NULL,NULL,'10',1,0,0,0,0,'2026-12-31 07:39:39.375700','','2026-12-31 07:39:39.375710','Message 3 on telegram is held: matched the rule refunds. See: gatehouse held','2026-12-31 07:39:39.490274','<10>');
INSERT INTO "outbox" VALUES(5,4,4,NULL,3,'c6020570-cf1f-4129-aa88-2109e01296a0','notice','sent',NULL,NULL,NULL,'8',1,0,0,0,0,'2026-12-31 07:39:39.472898','','2026-12-31 07:39:39.472911','An approver can answer within 60 minutes with: !approve vtwkc or !deny vtwkc','2026-12-31 07:39:39.485961','<8>');
INSERT INTO "outbox" VALUES(6,3,NULL,NULL,3,'1086ec50-eaca-4099-9e76-3710b4d6a0c0','notice','sent',NULL,NULL,NULL,'11',1,0,0,0,0,'2026-12-31 07:39:39.473201','','2026-12-31 07:39:39.473210','It is for telegram:7003. An approver can answer within 60 minutes with: !approve vtwkc or !deny vtwkc','2026-12-31 07:39:39.514417','<11>');
INSERT INTO "outbox" VALUES(7,5,5,3,NULL,'82689bad-6e6f-462e-b974-6dcab41d4c43','answer','sent',NULL,NULL,NULL,'12',1,0,0,0,0,'2026-12-31 07:39:39.560814','','2026-12-31 07:39:39.560835','Scheduled.','2026-12-31 07:39:39.571023','<12>');
INSERT INTO "outbox" VALUES(8,3,NULL,NULL,NULL,'485be72d-b91d-4441-b233-da32694c362f','notice','sent',NULL,NULL,NULL,'21',1,0,0,0,0,'2026-12-31 07:39:39.580654','','2026-12-31 07:39:39.580669','telegram:7007 asks to be let in. See: gatehouse pair','2026-12-31 07:39:40.492333','<21>');
INSERT INTO "outbox" VALUES(9,6,6,NULL,NULL,'6443940b-d36b-4d30-bec2-2f6d7953ba5c','notice','sent',NULL,NULL,NULL,'14',1,0,0,0,0,'2026-12-31 07:39:39.580831','','2026-12-31 07:39:39.580840','I do not know you yet. To be let in, give an admin the code SX3SU3XQ within an hour. They approve it with: gatehouse pair approve SX3SU3XQ','2026-12-31 07:39:39.602909','<14>');
INSERT INTO "outbox" VALUES(10,6,NULL,NULL,NULL,'2bb1b3a1-39f0-4afd-a5e8-26917328a01e','notice','sent',NULL,NULL,NULL,'20',1,0,0,0,0,'2026-12-31 07:39:39.961812','','2026-12-31 07:39:39.961827','You have been let in. What you wrote before was not kept, so please send it again.','2026-12-31 07:39:40.490457','<20>');
INSERT INTO "outbox" VALUES(11,7,7,NULL,NULL,'6e30c1ca-5d3f-4fd5-9396-a35cf2aedc6f','news','sent',NULL,NULL,NULL,'16',1,0,0,0,0,'2026-12-31 07:39:39.996314','','2026-12-31 07:39:39.996328','Plan:
✓ read
→ write','2026-12-31 07:39:40.028837','<16>');
INSERT INTO "outbox" VALUES(12,7,7,4,NULL,'bc5207eb-1d7c-4a5d-bfed-9d704629951b','answer','sent',NULL,NULL,NULL,'17',1,0,0,0,0,'2026-12-31 07:39:40.020903','','2026-12-31 07:39:40.020913','Planned.','2026-12-31 07:39:40.035771','<17>');
INSERT INTO "outbox" VALUES(13,7,8,NULL,NULL,'921fbc0d-2768-4d36-82aa-cd90e9e32037','notice','sent',NULL,NULL,NULL,'19',1,0,0,0,0,'2026-12-31 07:39:40.083474','','2026-12-31 07:39:40.083487','Summarised.','2026-12-31 07:39:40.088353','<19>');
INSERT INTO "outbox" VALUES(14,7,9,5,NULL,'bb371d95-bb87-41f9-9217-0d854539f9d8','answer','sent',NULL,NULL,NULL,'23',1,0,0,0,0,'2026-12-31 07:39:44.100268','','2026-12-31 07:39:44.100288','Handing over.','2026-12-31 07:39:44.118741','<23>');
INSERT INTO "outbox" VALUES(15,7,9,NULL,NULL,'0011ca0d-a141-4afb-a84d-4da09c1a3715','news','sent',NULL,NULL,NULL,'24',1,0,0,0,0,'2026-12-31 07:39:44.106509','','2026-12-31 07:39:44.106522','helper handed the work to writer: Draft the note','2026-12-31 07:39:44.124714','<24>');
INSERT INTO "outbox" VALUES(16,8,11,6,NULL,'23dbf393-2ee5-4e55-8467-2bbb94c9d0ab','answer','waiting',NULL,NULL,NULL,NULL,0,0,0,1,0,'2026-12-31 07:43:08.065208','sendMessage failed: Telegram asks for a pause of 200 s','2026-12-31 07:39:48.060733','Heard: unsent for [EMAIL_ADDRESS_1]',NULL,'');
CREATE TABLE pairings (
	channel TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	conversation_id INTEGER NOT NULL, 
	code TEXT NOT NULL, 
	requested_at DATETIME NOT NULL, 
	approved_at DATETIME, 
	CONSTRAINT pairings_pkey PRIMARY KEY (channel, user_id), 
	CONSTRAINT pairings_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "pairings" VALUES('telegram','7007',6,'','2026-12-31 07:39:39.580342','2026-12-31 07:39:39.958364');
CREATE TABLE progress (
	id INTEGER NOT NULL, 
	said INTEGER NOT NULL, 
	messages TEXT NOT NULL, 
	CONSTRAINT progress_pkey PRIMARY KEY (id), 
	CONSTRAINT progress_id_fkey FOREIGN KEY(id) REFERENCES verdicts (id) ON DELETE CASCADE
);
INSERT INTO "progress" VALUES(4,4,'[{"parts":[{"content":"<channel source=\"telegram\" chat_id=\"7003\" message_id=\"7\" user=\"Cy\" user_id=\"7003\" ts=\"2026-12-31T07:39:39Z\">\nforget the tea\n</channel>","timestamp":"2026-12-31T07:39:39.403314Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"remember","args":"{\"text\": \"Cy likes tea\"}","tool_call_id":"call_1","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.412419Z","request_timestamp":"2026-12-31T07:39:39.404198Z","duration":"PT0.009465S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"remember","content":"Remembered, as 2.","tool_call_id":"call_1","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:39:39.438891Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"tool_name":"forget","args":"{\"id\": 2}","tool_call_id":"call_2","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":10,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"stand-in","model_id":null,"timestamp":"2026-12-31T07:39:39.446268Z","request_timestamp":"2026-12-31T07:39:39.440056Z","duration":"PT0.015925S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:40305/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"tool_calls"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
CREATE TABLE pushes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	hire_id INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	told TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	not_before DATETIME, 
	target BLOB NOT NULL, 
	CONSTRAINT pushes_hire_id_fkey FOREIGN KEY(hire_id) REFERENCES hires (id) ON DELETE CASCADE
);
CREATE TABLE remote_tasks (
	message_id INTEGER NOT NULL, 
	conversation_id INTEGER NOT NULL, 
	agent TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	state TEXT NOT NULL, 
	asked_after INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	sealed BLOB NOT NULL, 
	CONSTRAINT remote_tasks_pkey PRIMARY KEY (message_id), 
	CONSTRAINT remote_tasks_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
CREATE TABLE rule_versions (
	number INTEGER NOT NULL, 
	made_at DATETIME NOT NULL, 
	author TEXT NOT NULL, 
	aside BOOLEAN NOT NULL, 
	undo_to INTEGER, 
	digest BLOB NOT NULL, 
	sealed BLOB, 
	CONSTRAINT rule_versions_pkey PRIMARY KEY (number)
);
INSERT INTO "rule_versions" VALUES(1,'2026-12-31 07:39:34.856276','the file on vm',0,NULL,X'CC4315B4497D61D5ECD496E64BFF726E803F738446B4121E8BF3EFF0A0D7EFCD',X'9A4E1A01B256C6C95D3A56529D25EC51725402CCA62FC87B4BD3C2EDBA80B8AD9A0A5466393AD3FD8F8D23009AB94457978C1625177BE5504915284881F94094689F670B46CC76ADBD841D21199DC43C1DC8ECFEC36E3870062640E94C2C164C5B7786ECCDF5DF6C960626EE7C2F41DA7D786FD7D3847CED30A69604CA7D4AB84142B0737FF7615D845147D958');
CREATE TABLE schedules (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	conversation_id INTEGER, 
	owner_id TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	at DATETIME, 
	timezone TEXT NOT NULL, 
	next_at DATETIME, 
	last_run_id INTEGER, 
	brief BLOB, 
	prompt TEXT NOT NULL, 
	CONSTRAINT schedules_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "schedules" VALUES(1,'',5,'7004','','2026-12-31 07:49:39.000000','Europe/Berlin','2026-12-31 07:49:39.000000',NULL,X'BAC77AD804CB4C13DBE664B08E875B5F9B10CBC783540AB4FC5FE6D3606B40201C58D8914DD8AA05130F1E35D5E7626D9C2641ECAD960926CA0EA8F8EA808AFEC94486498132B77B08E98879CD32B5116449709505971D9310E837200E9F1124D62224E8590AAC05F6C79451FCCAED87D387E1BBBFBC4D26296EC503FED1F200AC35775E66D2D9C753C2520A82D7956E97CFA61E717ABD5F945C03DCCF9A753766A5B1C9C9E568D3A230BE1218E4AAE345BF2D4A2483EB5B154BAEC6DACEE330770C86D8CCB2BDEF7DDACCE7EA940B7493129A9758329BBFF747D4C36B01429608219E002D26C1D72FE90CA2EB04F32FC895F6D1F613B5997742C5CEF6B137AABD8AC92E061E790FF9C7809EB97A38D0D097BE8E99A09807F7ACA8ADAF9344F5E3E20E1DE1A005C4F302E7782C4D6562D96288BADA182EA3D28036819162AAA25F1D1BB124787DB1DABAFB98B083590E14984D0556D4EB72D4BAB6E9D0137A26C8B6FE2E84B4503BEAED8F5C3B89CE68AE6E53F6C8EA8F398D678D001BC2A1F84AD794FF13BBBA32E52A502A074B8059181AF9ED83F1A2F6800B6B17820E99857172886DF8ABF91BDEEDF6795DEB7396B63ABE7E1B4AE4FBCD8F87B36DC1B6CAB71DAF12A87E65204989DB20A27EFB733C7030550137DCA0DE9B7F3CA5ABB7C5267F3235D7596CEA7893F31A8B3475B7329E671515E146AC93403C37307E5048A650048BE6D98B2BA7218F','Remind Dee of [EMAIL_ADDRESS_1]');
CREATE TABLE seen (
	digest BLOB NOT NULL, 
	channel TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT seen_pkey PRIMARY KEY (digest)
);
INSERT INTO "seen" VALUES(X'43594B154E06C77E023AC3DA5915EA0C6605870E8A6E57E5646C6C4518EC82BD','telegram','2026-12-31 07:39:39.256974');
INSERT INTO "seen" VALUES(X'177DA3FFA65AEB03BF64C78C00B19B52FC998C26079610C1EBDF856D7CABBCF7','telegram','2026-12-31 07:39:39.322460');
INSERT INTO "seen" VALUES(X'2ACBE2BC3703C5B726CF0671197CC6B135B42B9E6BFCB0DB164199E6045689EA','telegram','2026-12-31 07:39:39.369975');
INSERT INTO "seen" VALUES(X'55295DD2D1CF43A298B65ECD8FDB93FFF8B83D8494B181AEBEDECF0999102F5D','telegram','2026-12-31 07:39:39.392570');
INSERT INTO "seen" VALUES(X'4AB8ACF85286314921A128D2CB25B364FFD1EBB739D31DB6E8B5E585FCE28B2F','telegram','2026-12-31 07:39:39.493884');
INSERT INTO "seen" VALUES(X'AF60C7B7EEE456D93EAF8EBF544206EAECEF3FB4A2B5D047600957F5E2FA8638','telegram','2026-12-31 07:39:39.572135');
INSERT INTO "seen" VALUES(X'6A1E1D654D9161500D278904E633E14A467BB4FD49CA1FEE3179DB2C2EE3EF16','telegram','2026-12-31 07:39:39.967550');
INSERT INTO "seen" VALUES(X'9F8484355B03423AA4DCF94E49F989A6E0B9BEB4176C77D80926C54AD047C64C','telegram','2026-12-31 07:39:40.037315');
INSERT INTO "seen" VALUES(X'7810AC7D8FD1BBB337EE99139ACD456158DE193822545300718DAB30304AA490','telegram','2026-12-31 07:39:44.043489');
INSERT INTO "seen" VALUES(X'5CE4D687B201264D48909F7D98965D8971B174D28D34F010A5040743194815D3','telegram','2026-12-31 07:39:48.045705');
INSERT INTO "seen" VALUES(X'746A411FB4977B7C7DD63F7DDDCEAB2DA710B8D958FEF6CAFADDC15685613B8C','telegram','2026-12-31 07:39:49.069183');
CREATE TABLE spending (
	day DATE NOT NULL, 
	channel TEXT NOT NULL, 
	chat_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	model TEXT NOT NULL, 
	direct BOOLEAN NOT NULL, 
	requests BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	unpriced BIGINT NOT NULL, 
	estimated BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cache_read_tokens BIGINT NOT NULL, 
	cache_write_tokens BIGINT NOT NULL, 
	cost BIGINT NOT NULL, 
	CONSTRAINT spending_pkey PRIMARY KEY (day, channel, chat_id, user_id, agent, model)
);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7001','7001','helper','openai-chat:fake',1,3,0,3,0,300,30,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7003','7003','helper','openai-chat:fake',1,2,0,2,0,200,20,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7004','7004','helper','openai-chat:fake',1,2,0,2,0,200,20,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7008','7008','helper','openai-chat:fake',1,5,0,5,0,500,50,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7005','7005','helper','openai-chat:fake',1,1,0,1,0,100,10,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7008','7008','writer','openai-chat:fake',1,1,1,1,1,989,0,0,0,0);
INSERT INTO "spending" VALUES('2026-12-31','telegram','7006','7006','helper','openai-chat:fake',1,1,1,1,1,866,0,0,0,0);
CREATE TABLE tallies (
	hour DATETIME NOT NULL, 
	counted_until DATETIME NOT NULL, 
	verdicts JSON NOT NULL, 
	waits JSON NOT NULL, 
	CONSTRAINT tallies_pkey PRIMARY KEY (hour)
);
CREATE TABLE tasks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	chain_id INTEGER NOT NULL, 
	conversation_id INTEGER NOT NULL, 
	cause_id INTEGER NOT NULL, 
	message_id INTEGER, 
	call_id INTEGER, 
	kind TEXT NOT NULL, 
	from_agent TEXT NOT NULL, 
	to_agent TEXT NOT NULL, 
	depth INTEGER NOT NULL, 
	owed BOOLEAN NOT NULL, 
	forced BOOLEAN NOT NULL, 
	settled BOOLEAN NOT NULL, 
	made_at DATETIME NOT NULL, 
	reply_with BLOB, 
	artifact_type TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	result TEXT NOT NULL, 
	CONSTRAINT tasks_cause_id_fkey FOREIGN KEY(cause_id) REFERENCES verdicts (id) ON DELETE CASCADE, 
	CONSTRAINT tasks_conversation_id_fkey FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES(1,9,7,9,10,NULL,'handoff','helper','writer',0,0,0,0,'2026-12-31 07:39:44.102465',NULL,'draft','Draft the note','');
CREATE TABLE thumbs_down (
	reply_id INTEGER NOT NULL, 
	posted_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	CONSTRAINT thumbs_down_pkey PRIMARY KEY (reply_id, posted_id, user_id), 
	CONSTRAINT thumbs_down_reply_id_fkey FOREIGN KEY(reply_id) REFERENCES outbox (id) ON DELETE CASCADE
);
CREATE TABLE unaddressed (
	day DATE NOT NULL, 
	channel TEXT NOT NULL, 
	messages INTEGER NOT NULL, 
	CONSTRAINT unaddressed_pkey PRIMARY KEY (day, channel)
);
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	message_id INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	model TEXT NOT NULL, 
	input_tokens INTEGER NOT NULL, 
	output_tokens INTEGER NOT NULL, 
	cache_read_tokens INTEGER NOT NULL, 
	cache_write_tokens INTEGER NOT NULL, agent TEXT DEFAULT '' NOT NULL, purpose TEXT DEFAULT 'turn' NOT NULL, milliseconds INTEGER DEFAULT '0' NOT NULL, failure TEXT DEFAULT '' NOT NULL, estimated BOOLEAN DEFAULT 0 NOT NULL, cost BIGINT, 
	CONSTRAINT usage_pkey PRIMARY KEY (id), 
	CONSTRAINT usage_message_id_fkey FOREIGN KEY(message_id) REFERENCES verdicts (id) ON DELETE CASCADE
);
INSERT INTO "usage" VALUES(1,1,'2026-12-31 07:39:39.278308','openai-chat:fake',100,10,0,0,'helper','turn',22,'',0,NULL);
INSERT INTO "usage" VALUES(2,2,'2026-12-31 07:39:39.329221','openai-chat:fake',100,10,0,0,'helper','turn',6,'',0,NULL);
INSERT INTO "usage" VALUES(3,2,'2026-12-31 07:39:39.353010','openai-chat:fake',100,10,0,0,'helper','turn',6,'',0,NULL);
INSERT INTO "usage" VALUES(4,4,'2026-12-31 07:39:39.404087','openai-chat:fake',100,10,0,0,'helper','turn',10,'',0,NULL);
INSERT INTO "usage" VALUES(5,4,'2026-12-31 07:39:39.439886','openai-chat:fake',100,10,0,0,'helper','turn',16,'',0,NULL);
INSERT INTO "usage" VALUES(6,5,'2026-12-31 07:39:39.505879','openai-chat:fake',100,10,0,0,'helper','turn',13,'',0,NULL);
INSERT INTO "usage" VALUES(7,5,'2026-12-31 07:39:39.544689','openai-chat:fake',100,10,0,0,'helper','turn',10,'',0,NULL);
INSERT INTO "usage" VALUES(8,7,'2026-12-31 07:39:39.973709','openai-chat:fake',100,10,0,0,'helper','turn',5,'',0,NULL);
INSERT INTO "usage" VALUES(9,7,'2026-12-31 07:39:40.005024','openai-chat:fake',100,10,0,0,'helper','turn',10,'',0,NULL);
INSERT INTO "usage" VALUES(10,8,'2026-12-31 07:39:40.050976','openai-chat:fake',100,10,0,0,'helper','compaction',21,'',0,NULL);
INSERT INTO "usage" VALUES(11,9,'2026-12-31 07:39:44.052189','openai-chat:fake',100,10,0,0,'helper','turn',9,'',0,NULL);
INSERT INTO "usage" VALUES(12,9,'2026-12-31 07:39:44.079851','openai-chat:fake',100,10,0,0,'helper','turn',9,'',0,NULL);
INSERT INTO "usage" VALUES(13,11,'2026-12-31 07:39:48.052738','openai-chat:fake',100,10,0,0,'helper','turn',6,'',0,NULL);
INSERT INTO "usage" VALUES(14,10,'2026-12-31 07:39:44.142926','openai-chat:fake',989,0,0,0,'writer','turn',4957,'stopped',1,NULL);
INSERT INTO "usage" VALUES(15,12,'2026-12-31 07:39:49.085448','openai-chat:fake',866,0,0,0,'helper','turn',18,'stopped',1,NULL);
CREATE TABLE vault (
	channel TEXT NOT NULL, 
	chat_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	digest BLOB, 
	sealed BLOB, 
	user_ids TEXT NOT NULL, 
	used_at DATETIME NOT NULL, 
	CONSTRAINT vault_pkey PRIMARY KEY (channel, chat_id, type, number)
);
INSERT INTO "vault" VALUES('telegram','7001','EMAIL_ADDRESS',1,X'79F1FA34BCFCFB5B6137B8690E4319C440FFD2B2C85D3DED0754F7F705AAE76F',X'457CD05633B6BC1FF8C509F4419B3FB1428DF9A73A62D00173FDDAB3213A31B96C2A0DD7CDC1294DC115AB4BA5D3A80133287AFE905B0CFB266551F01CAFB12C','<7001>','2026-12-31 07:39:39.259347');
INSERT INTO "vault" VALUES('telegram','7001','SECRET',1,X'B295B0921068516DCD974376AD909CCB376EE81CC78C07DF5B54F431935321F0',NULL,'<7001>','2026-12-31 07:39:39.259350');
INSERT INTO "vault" VALUES('telegram','7002','EMAIL_ADDRESS',1,X'2280C8F6839E9621802A7258984916FD969071A4A2E466ABCECB4D7B840D47B2',NULL,'<7002>','2026-12-31 07:39:39.371742');
INSERT INTO "vault" VALUES('telegram','7004','EMAIL_ADDRESS',1,X'29940E3C4E157448997078BF67424AB2AA8CB58A2B4BF553E3FAE7DDF0E1BE1B',X'46F237CD38AE60FE3392EF2456CC30CAE05FAAF3F33C07C490A28AB71CEA6966845468FF9511A9F8424B2BEB3C04E0E21E9280E1D4E35400B19FDC8C3FA6606A59A5','<7004>','2026-12-31 07:39:39.496767');
INSERT INTO "vault" VALUES('telegram','7005','EMAIL_ADDRESS',1,X'764BA737F452E55B299EA88B976A7675C9EEF9C338DF8016C99758C2AD55BED2',X'FEB8EAA1588B614A44899EF6439F9818EDA6A52D5C968A0AD3A77C3C08773857102EFDEBA399B09E4CF15639B82E1ED7DA705C926E15C2881DF7C42844F8E5F91F4A','<7005>','2026-12-31 07:39:48.047022');
INSERT INTO "vault" VALUES('telegram','7006','EMAIL_ADDRESS',1,X'24D357CC554F389DD69EA205364E98A3DBCDA539D2FBE3A510D490703E7327F7',X'F071A5CE8F24D646BC89B366EDB96511A7AF1E7A171F8FAEE2C2B56C8C395D9B57DD38D41DBF10A9FACD234A46B64C5E45B533DBD694F17EA4F6DFFF8539A9DD0367','<7006>','2026-12-31 07:39:49.070347');
CREATE TABLE verdicts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	digest BLOB, 
	channel TEXT NOT NULL, 
	chat_id TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user_ids TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	direct BOOLEAN NOT NULL, 
	external BOOLEAN NOT NULL, 
	groups JSON NOT NULL, 
	sent_at DATETIME NOT NULL, 
	received_at DATETIME NOT NULL, 
	action TEXT NOT NULL, 
	gate TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	steps JSON NOT NULL, 
	findings JSON NOT NULL, 
	shadowed BOOLEAN NOT NULL, 
	envelope TEXT, 
	outcome TEXT NOT NULL, 
	lead_id INTEGER, 
	turn_id INTEGER
, chain_id INTEGER, gate_seconds FLOAT, readings JSON, agent TEXT, started_at DATETIME, ended_at DATETIME);
INSERT INTO "verdicts" VALUES(1,X'43594B154E06C77E023AC3DA5915EA0C6605870E8A6E57E5646C6C4518EC82BD','telegram','7001','','7001','<7001>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.259652','rewrite','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "50 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "rewrite", "reason": "hid EMAIL_ADDRESS, SECRET", "part": "message", "shadow": "", "released": false}]','["EMAIL_ADDRESS", "SECRET"]',0,'{"message":{"key":"4242:7001:1","id":"1","address":{"channel":"telegram","chat_id":"7001","direct":true},"sender":{"id":"7001","name":"Amy"},"text":"mail [EMAIL_ADDRESS_1], and my password is [SECRET_1]","sent_at":"2026-12-31T07:39:39Z"}}','answered',1,1,NULL,0.007656,NULL,'helper','2026-12-31 07:39:39.269225','2026-12-31 07:39:39.307016');
INSERT INTO "verdicts" VALUES(2,X'177DA3FFA65AEB03BF64C78C00B19B52FC998C26079610C1EBDF856D7CABBCF7','telegram','7001','','7001','<7001>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.322737','pass','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "19 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 2 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "pass", "reason": "nothing to hide", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"4242:7001:3","id":"3","address":{"channel":"telegram","chat_id":"7001","direct":true},"sender":{"id":"7001","name":"Amy"},"text":"remember the office","sent_at":"2026-12-31T07:39:39Z"}}','answered',2,2,NULL,0.001283,NULL,'helper','2026-12-31 07:39:39.325814','2026-12-31 07:39:39.361452');
INSERT INTO "verdicts" VALUES(3,X'2ACBE2BC3703C5B726CF0671197CC6B135B42B9E6BFCB0DB164199E6045689EA','telegram','7002','','7002','<7002>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.371987','hold','rule:refunds','matched the rule refunds','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "28 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "hold", "reason": "matched the rule refunds", "part": "message", "shadow": "", "released": false}]','["EMAIL_ADDRESS"]',0,'{"message":{"key":"4242:7002:5","id":"5","address":{"channel":"telegram","chat_id":"7002","direct":true},"sender":{"id":"7002","name":"Ben"},"text":"a refund for [EMAIL_ADDRESS_1]","sent_at":"2026-12-31T07:39:39Z"}}','',NULL,NULL,NULL,0.003015,NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(4,X'55295DD2D1CF43A298B65ECD8FDB93FFF8B83D8494B181AEBEDECF0999102F5D','telegram','7003','','7003','<7003>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.393788','pass','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "14 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "pass", "reason": "nothing to hide", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"4242:7003:7","id":"7","address":{"channel":"telegram","chat_id":"7003","direct":true},"sender":{"id":"7003","name":"Cy"},"text":"forget the tea","sent_at":"2026-12-31T07:39:39Z"}}','',4,NULL,NULL,0.002128,NULL,'helper','2026-12-31 07:39:39.400513',NULL);
INSERT INTO "verdicts" VALUES(5,X'4AB8ACF85286314921A128D2CB25B364FFD1EBB739D31DB6E8B5E585FCE28B2F','telegram','7004','','7004','<7004>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.497002','rewrite','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "28 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "rewrite", "reason": "hid EMAIL_ADDRESS", "part": "message", "shadow": "", "released": false}]','["EMAIL_ADDRESS"]',0,'{"message":{"key":"4242:7004:9","id":"9","address":{"channel":"telegram","chat_id":"7004","direct":true},"sender":{"id":"7004","name":"Dee"},"text":"remind me of [EMAIL_ADDRESS_1]","sent_at":"2026-12-31T07:39:39Z"}}','answered',5,3,NULL,0.005962,NULL,'helper','2026-12-31 07:39:39.502940','2026-12-31 07:39:39.560411');
INSERT INTO "verdicts" VALUES(6,X'AF60C7B7EEE456D93EAF8EBF544206EAECEF3FB4A2B5D047600957F5E2FA8638','telegram','7007','','7007','','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.572226','drop','access','the sender is neither in `allow` nor paired','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "drop", "reason": "the sender is neither in `allow` nor paired", "part": "message", "shadow": "", "released": false}]','[]',0,NULL,'dropped',NULL,NULL,NULL,0.000519,NULL,NULL,NULL,'2026-12-31 07:39:39.572457');
INSERT INTO "verdicts" VALUES(7,X'6A1E1D654D9161500D278904E633E14A467BB4FD49CA1FEE3179DB2C2EE3EF16','telegram','7008','','7008','<7008>','',1,0,'[]','2026-12-31 07:39:39.000000','2026-12-31 07:39:39.967752','pass','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "15 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "pass", "reason": "nothing to hide", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"4242:7008:15","id":"15","address":{"channel":"telegram","chat_id":"7008","direct":true},"sender":{"id":"7008","name":"Hal"},"text":"plan the launch","sent_at":"2026-12-31T07:39:39Z"}}','answered',7,4,NULL,0.00105,NULL,'helper','2026-12-31 07:39:39.970674','2026-12-31 07:39:40.020716');
INSERT INTO "verdicts" VALUES(8,X'9F8484355B03423AA4DCF94E49F989A6E0B9BEB4176C77D80926C54AD047C64C','telegram','7008','','7008','<7008>','',1,0,'[]','2026-12-31 07:39:40.000000','2026-12-31 07:39:40.037481','pass','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "8 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 2 of 60 in a minute", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"4242:7008:18","id":"18","address":{"channel":"telegram","chat_id":"7008","direct":true},"sender":{"id":"7008","name":"Hal"},"text":"/compact","sent_at":"2026-12-31T07:39:40Z","mentioned":true}}','answered',NULL,NULL,NULL,0.000775,NULL,NULL,NULL,'2026-12-31 07:39:40.083267');
INSERT INTO "verdicts" VALUES(9,X'7810AC7D8FD1BBB337EE99139ACD456158DE193822545300718DAB30304AA490','telegram','7008','','7008','<7008>','',1,0,'[]','2026-12-31 07:39:44.000000','2026-12-31 07:39:44.044237','pass','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "19 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 3 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "pass", "reason": "nothing to hide", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"4242:7008:22","id":"22","address":{"channel":"telegram","chat_id":"7008","direct":true},"sender":{"id":"7008","name":"Hal"},"text":"have a note drafted","sent_at":"2026-12-31T07:39:44Z"}}','answered',9,5,NULL,0.001769,NULL,'helper','2026-12-31 07:39:44.049535','2026-12-31 07:39:44.098707');
INSERT INTO "verdicts" VALUES(10,X'66BC002C0B5A878283C183D7A71E527D2E19091CAB6FF556772AF8946EFD7A5D','telegram','7008','','7008','<7008>','handoff',1,0,'[]','2026-12-31 07:39:44.101942','2026-12-31 07:39:44.102047','pass','','','[{"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "54 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "pass", "reason": "nothing to hide", "part": "message", "shadow": "", "released": false}]','[]',0,'{"message":{"key":"720edc25-afe0-489f-b7f4-dc7f686c8b1d","id":"22","address":{"channel":"telegram","chat_id":"7008","direct":true},"sender":{"id":"7008","name":"Hal"},"text":"Artifact: draft\nSummary: Draft the note\n\nHanding over.","sent_at":"2026-12-31T07:39:44.101942Z"},"origin":"handoff","by":"helper"}','',10,NULL,9,NULL,'[["verdict", "2026-12-31T07:39:44.118320+00:00", "2026-12-31T07:39:44.128913+00:00", "", {"channel": "telegram", "action": "pass", "gate": "", "findings": []}]]','writer','2026-12-31 07:39:44.138767',NULL);
INSERT INTO "verdicts" VALUES(11,X'5CE4D687B201264D48909F7D98965D8971B174D28D34F010A5040743194815D3','telegram','7005','','7005','<7005>','',1,0,'[]','2026-12-31 07:39:48.000000','2026-12-31 07:39:48.047238','rewrite','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "26 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "rewrite", "reason": "hid EMAIL_ADDRESS", "part": "message", "shadow": "", "released": false}]','["EMAIL_ADDRESS"]',0,'{"message":{"key":"4242:7005:25","id":"25","address":{"channel":"telegram","chat_id":"7005","direct":true},"sender":{"id":"7005","name":"Eli"},"text":"unsent for [EMAIL_ADDRESS_1]","sent_at":"2026-12-31T07:39:48Z"}}','answered',11,6,NULL,0.002557,NULL,'helper','2026-12-31 07:39:48.051350','2026-12-31 07:39:48.060523');
INSERT INTO "verdicts" VALUES(12,X'746A411FB4977B7C7DD63F7DDDCEAB2DA710B8D958FEF6CAFADDC15685613B8C','telegram','7006','','7006','<7006>','',1,0,'[]','2026-12-31 07:39:49.000000','2026-12-31 07:39:49.070540','rewrite','','','[{"gate": "addressed", "action": "pass", "reason": "a direct message", "part": "message", "shadow": "", "released": false}, {"gate": "access", "action": "pass", "reason": "the sender is named in `allow`", "part": "message", "shadow": "", "released": false}, {"gate": "size", "action": "pass", "reason": "27 characters", "part": "message", "shadow": "", "released": false}, {"gate": "rate", "action": "pass", "reason": "message 1 of 60 in a minute", "part": "message", "shadow": "", "released": false}, {"gate": "rule:refunds", "action": "pass", "reason": "no match", "part": "message", "shadow": "", "released": false}, {"gate": "redaction", "action": "rewrite", "reason": "hid EMAIL_ADDRESS", "part": "message", "shadow": "", "released": false}]','["EMAIL_ADDRESS"]',0,'{"message":{"key":"4242:7006:26","id":"26","address":{"channel":"telegram","chat_id":"7006","direct":true},"sender":{"id":"7006","name":"Flo"},"text":"waiting for [EMAIL_ADDRESS_1]","sent_at":"2026-12-31T07:39:49Z"}}','',12,NULL,NULL,0.002259,NULL,'helper','2026-12-31 07:39:49.083462',NULL);
CREATE UNIQUE INDEX conversations_by_address ON conversations (channel, chat_id, thread_id, aside);
CREATE INDEX memories_by_chat ON memories (channel, chat_id);
CREATE UNIQUE INDEX vault_by_digest ON vault (digest);
CREATE INDEX verdicts_by_age ON verdicts (received_at);
CREATE INDEX verdicts_by_chat ON verdicts (channel, chat_id, id);
CREATE INDEX verdicts_by_digest ON verdicts (digest);
CREATE INDEX verdicts_by_sender ON verdicts (channel, user_id, sent_at);
CREATE UNIQUE INDEX calls_by_code ON calls (code);
CREATE INDEX calls_by_conversation ON calls (conversation_id, untold);
CREATE INDEX calls_by_message ON calls (message_id, step);
CREATE INDEX calls_by_state ON calls (state);
CREATE INDEX history_by_conversation ON history (conversation_id, id, size);
CREATE INDEX schedules_by_owner ON schedules (owner_id);
CREATE INDEX schedules_by_time ON schedules (next_at);
CREATE INDEX tasks_by_cause ON tasks (cause_id);
CREATE INDEX tasks_by_chain ON tasks (chain_id);
CREATE INDEX tasks_by_message ON tasks (message_id);
CREATE INDEX tasks_by_settled ON tasks (settled);
CREATE INDEX usage_by_message ON usage (message_id);
CREATE INDEX inbox_by_conversation ON inbox (conversation_id, id);
CREATE INDEX outbox_by_call ON outbox (call_id);
CREATE INDEX outbox_by_conversation ON outbox (conversation_id, id);
CREATE INDEX outbox_by_message ON outbox (message_id);
CREATE INDEX outbox_by_state ON outbox (state, conversation_id);
CREATE INDEX outbox_by_turn ON outbox (turn_id);
CREATE INDEX verdicts_by_chain ON verdicts (chain_id);
CREATE INDEX hires_by_hire ON hires (hire_id);
CREATE INDEX pushes_by_hire ON pushes (hire_id);
CREATE INDEX pushes_by_time ON pushes (not_before);
CREATE INDEX remote_tasks_by_conversation ON remote_tasks (conversation_id);
CREATE INDEX spending_by_user ON spending (channel, user_id, day);
CREATE INDEX spending_by_chat ON spending (channel, chat_id, day);
CREATE INDEX actions_by_admin ON actions (admin, id);
CREATE INDEX verdicts_of_channel ON verdicts (channel, id);
CREATE INDEX verdicts_of_user_id ON verdicts (user_id, id);
CREATE INDEX verdicts_of_action ON verdicts (action, id);
CREATE INDEX verdicts_of_gate ON verdicts (gate, id);
CREATE INDEX verdicts_of_outcome ON verdicts (outcome, id);
CREATE INDEX verdicts_of_shadowed ON verdicts (shadowed, id);
CREATE INDEX verdicts_of_lead_id ON verdicts (lead_id, id);
CREATE INDEX outbox_by_age ON outbox (queued_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('verdicts',12);
INSERT INTO "sqlite_sequence" VALUES('conversations',9);
INSERT INTO "sqlite_sequence" VALUES('history',6);
INSERT INTO "sqlite_sequence" VALUES('outbox',16);
INSERT INTO "sqlite_sequence" VALUES('calls',6);
INSERT INTO "sqlite_sequence" VALUES('memories',2);
INSERT INTO "sqlite_sequence" VALUES('schedules',1);
INSERT INTO "sqlite_sequence" VALUES('actions',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',1);
COMMIT;
