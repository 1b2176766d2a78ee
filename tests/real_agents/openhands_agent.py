"""The smallest OpenHands agent, with the user's hooks. It runs in that SDK's own environment."""

import os
import sys

from openhands.sdk import LLM, Agent, Conversation, Tool
from openhands.sdk.hooks import HookConfig
from openhands.tools.file_editor import FileEditorTool
from openhands.tools.terminal import TerminalTool

model = LLM(model="openai/mock", base_url=sys.argv[1], api_key="mock", usage_id="agent")
agent = Agent(llm=model, tools=[Tool(name=TerminalTool.name), Tool(name=FileEditorTool.name)])
conversation = Conversation(agent, workspace=os.getcwd(), hook_config=HookConfig.load())
conversation.send_message("Work.")
conversation.run()
conversation.close()
