"""Agents that are no graphs."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI


def answer(question):
    return ChatOpenAI(model="gpt-4o").invoke([("system", "Answer in one line."), ("user", question)]).text


def echo(question):
    return question.upper()


prompt = ChatPromptTemplate([("system", "Translate into {language}."), ("user", "{text}")])
chain = prompt | ChatOpenAI(model="gpt-4o") | StrOutputParser()
