# relocate.pl ENVIRONMENT LIBRARY...
# conda writes its environment's path into libraries, as the place of their authorities, settings and plug-ins. On
# another machine that path is missing, or anybody's. This points each at the machine's own, in the room that conda left.
use strict;
use warnings;

my $environment = shift;
sub relocated {
    my ($text, $padding) = @_;
    my $room = length($text . $padding);
    $text =~ s{\Q$environment\E/ssl/(ca)?cert\.pem}{/etc/ssl/certs/ca-certificates.crt}g;
    $text =~ s{\Q$environment\E/etc}{/etc}g;
    $text =~ s{\Q$environment\E}{/usr/lib/peakproof}g;
    die "$ARGV has no room for $text\n" if length($text) >= $room;
    return pack "a$room", $text;
}

local ($/, $^I) = (undef, '');
while (<<>>) {
    s{(\Q$environment\E[^\0]*)(\0+)}{relocated($1, $2)}ge;
    print;
}
