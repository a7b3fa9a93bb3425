// SPDX-License-Identifier: GPL-2.0
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** As much of a class file as EdgeCheck needs: its supertypes, and the calls of each method. */
class ClassFile {
    static final int INVOKEVIRTUAL = 182, INVOKESPECIAL = 183, INVOKESTATIC = 184;
    static final int INVOKEINTERFACE = 185, INVOKEDYNAMIC = 186;
    private static final int IINC = 132, TABLESWITCH = 170, LOOKUPSWITCH = 171, WIDE = 196;
    private static final int ACC_NATIVE = 0x100, ACC_INTERFACE = 0x200;

    /** The length of each instruction by its opcode, forty to a line; 0 where it varies. */
    private static final String LENGTHS =
        "1111111111111111232332222211111111111111"
        + "1111111111111122222111111111111111111111"
        + "1111111111111111111111111111111111111111"
        + "1111111111113111111111111111111113333333"
        + "3333333332001111113333333553231133110433"
        + "55";

    static class Call {
        int opcode;
        /** Null for invokedynamic. */
        String owner;
        /** The name and the descriptor. */
        String method;
    }

    static class Method {
        boolean isNative;
        final Map<Integer, Call> callsByBci = new HashMap<>();
    }

    final boolean isInterface;
    final List<String> supertypes = new ArrayList<>();
    /** By name and descriptor. */
    final Map<String, Method> methods = new HashMap<>();

    private final DataInputStream in;
    private String[] texts;
    private int[] firsts, seconds;

    ClassFile(byte[] bytes) throws IOException {
        in = new DataInputStream(new ByteArrayInputStream(bytes));
        in.skipBytes(8);
        readConstants();
        isInterface = (u2() & ACC_INTERFACE) != 0;
        u2();
        int superclass = u2();
        if (superclass != 0) supertypes.add(texts[firsts[superclass]]);
        for (int n = u2(); n > 0; n--) supertypes.add(texts[firsts[u2()]]);
        readMembers(new HashMap<>());
        readMembers(methods);
    }

    private int u2() throws IOException {
        return in.readUnsignedShort();
    }

    private void readConstants() throws IOException {
        int count = u2();
        texts = new String[count];
        firsts = new int[count];
        seconds = new int[count];
        for (int i = 1; i < count; i++) {
            switch (in.readByte()) {
                case 1: texts[i] = in.readUTF(); break;
                case 5: case 6: in.skipBytes(8); i++; break;
                case 7: case 8: case 16: case 19: case 20: firsts[i] = u2(); break;
                case 15: in.skipBytes(3); break;
                default: firsts[i] = u2(); seconds[i] = u2();
            }
        }
    }

    private void readMembers(Map<String, Method> members) throws IOException {
        for (int n = u2(); n > 0; n--) {
            Method member = new Method();
            member.isNative = (u2() & ACC_NATIVE) != 0;
            members.put(texts[u2()] + texts[u2()], member);
            for (int attributes = u2(); attributes > 0; attributes--) {
                String name = texts[u2()];
                byte[] body = new byte[in.readInt()];
                in.readFully(body);
                if (name.equals("Code")) findCalls(member, body);
            }
        }
    }

    private void findCalls(Method method, byte[] attribute) {
        int size = ByteBuffer.wrap(attribute).getInt(4);
        ByteBuffer code = ByteBuffer.wrap(attribute, 8, size).slice();
        for (int bci = 0; bci < size; bci += lengthAt(code, bci)) {
            int opcode = code.get(bci) & 0xff;
            if (opcode < INVOKEVIRTUAL || opcode > INVOKEDYNAMIC) continue;
            int reference = code.getChar(bci + 1), nameAndType = seconds[reference];
            Call call = new Call();
            call.opcode = opcode;
            call.owner = opcode == INVOKEDYNAMIC ? null : texts[firsts[firsts[reference]]];
            call.method = texts[firsts[nameAndType]] + texts[seconds[nameAndType]];
            method.callsByBci.put(bci, call);
        }
    }

    private static int lengthAt(ByteBuffer code, int bci) {
        int opcode = code.get(bci) & 0xff, table = (bci + 4) & ~3;
        switch (opcode) {
            case TABLESWITCH:
                return table - bci + 16 + 4 * (code.getInt(table + 8) - code.getInt(table + 4));
            case LOOKUPSWITCH: return table - bci + 8 + 8 * code.getInt(table + 4);
            case WIDE: return (code.get(bci + 1) & 0xff) == IINC ? 6 : 4;
            default: return LENGTHS.charAt(opcode) - '0';
        }
    }
}
