package samovar.xml;

import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.Service;

/** XSLT and XML validation. The first request has the settings, and later ones have tasks: see the crate's xml.rs. */
public final class XmlService implements Service {
    interface Processor {
        /** Returns the output, or null if there is none. An exception means that the task's input is invalid. */
        String process(XmlTask task) throws Exception;

        default String describeError(Throwable error) {
            return error.getMessage() == null ? error.toString() : error.getMessage();
        }
    }

    private final Channel channel;
    private Processor processor;

    public XmlService(Channel channel) {
        this.channel = channel;
    }

    @Override
    public void handle(Decoder request, Encoder response) throws Exception {
        if (processor == null) {
            processor = createProcessor(request);
            return;
        }
        int taskCount = request.readInt();
        response.writeInt(taskCount);
        for (int index = 0; index < taskCount; index++) {
            channel.checkCancelled();
            XmlTask task = new XmlTask(request);
            try {
                String output = processor.process(task);
                response.writeBoolean(true).writeString(output);
            } catch (Exception | StackOverflowError error) {
                response.writeBoolean(false).writeString(processor.describeError(error));
            }
        }
    }

    private Processor createProcessor(Decoder settings) throws Exception {
        HostFiles files = new HostFiles(channel);
        switch (settings.readByte()) {
            case 0: return new StylesheetRunner(channel, files, settings);
            case 1: return new SchemaValidator(files, settings.readBoolean());
            default: return new DtdValidator(files);
        }
    }

    /** JAXP cannot be interrupted, so a cancelled request ends at its next task or file access. */
    @Override
    public void cancel() {}
}
