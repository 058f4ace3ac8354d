package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Polling finds what no notification announces: a lease that ran out, or a
// signal sent while this process was not listening.
const (
	jobPoll    = time.Second
	signalPoll = 5 * time.Second
)

// channel belongs to the whole database, so it is named after the schema.
func (b *pgBackend) channel() string {
	sum := sha256.Sum256([]byte(b.schema))
	return fmt.Sprintf("countersign_%x", sum[:8])
}

// queueNotify tells every replica about topics, if the batch commits.
func (b *pgBackend) queueNotify(batch *pgx.Batch, topics ...string) {
	for _, topic := range topics {
		batch.Queue(`SELECT pg_notify($1, $2)`, b.channel(), hex.EncodeToString([]byte(topic)))
	}
}

// listen passes the replicas' signals on to wake until ctx ends.
func (b *pgBackend) listen(ctx context.Context, config *pgx.ConnConfig, wake *signals) {
	for ctx.Err() == nil {
		if conn, err := b.subscribe(ctx, config); err == nil {
			wake.raiseAll() // for whatever was missed
			if err := relay(ctx, conn, wake); ctx.Err() == nil {
				b.log.Warn("lost the connection that carries signals; reconnecting", "error", err)
			}
			hangUp(conn)
		}
		pause(ctx)
	}
}

func (b *pgBackend) subscribe(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, `LISTEN `+b.channel()); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func relay(ctx context.Context, conn *pgx.Conn, wake *signals) error {
	for {
		wait, cancel := context.WithTimeout(ctx, signalPoll)
		notification, err := conn.WaitForNotification(wait)
		quiet := wait.Err() != nil
		cancel()
		if err == nil {
			if topic, err := hex.DecodeString(notification.Payload); err == nil {
				wake.raise(string(topic))
			}
			continue
		}
		if !quiet || ctx.Err() != nil {
			return err
		}
		// A dead connection is quiet too.
		wait, cancel = context.WithTimeout(ctx, callTimeout)
		err = conn.Ping(wait)
		cancel()
		if err != nil {
			return err
		}
	}
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed even if the goodbye fails
}

// every calls fn at each interval of real time until ctx ends.
func every(ctx context.Context, interval time.Duration, fn func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fn()
		case <-ctx.Done():
			return
		}
	}
}
