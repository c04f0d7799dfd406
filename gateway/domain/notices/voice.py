"""What the gateway says about long recordings, and in answer to `/voice`."""

from gateway.domain.notices.catalogue import sentence

QUEUED = sentence(
    "voice.queued", "This is a long recording. I will answer when I have transcribed it, and you can write meanwhile."
)
PROGRESS = sentence("voice.progress", "Transcribing the recording: {done} of {total} minutes so far.")
FINISHED = sentence("voice.finished", "I have transcribed the recording, all {total} minutes of it.")
CHOICES = sentence(
    "voice.choices",
    "{echo}\n{speak}\nTo change this, write /voice echo on, /voice echo off, /voice speak on or /voice speak off.",
    private=True,
)
ECHO_ON = sentence("voice.echo_on", "I show you what I heard in your voice notes.")
ECHO_OFF = sentence("voice.echo_off", "I do not show you what I heard in your voice notes.")
SPEAK_ON = sentence("voice.speak_on", "I answer your voice notes by voice as well as in text.")
SPEAK_OFF = sentence("voice.speak_off", "I answer your voice notes in text only.")
CANNOT_SPEAK = sentence(
    "voice.cannot_speak", "I answer in text only, because no admin has set up spoken answers here yet."
)
