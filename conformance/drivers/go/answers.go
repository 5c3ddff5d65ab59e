package main

import mandat "mandat.invalid/go"

func shownDecision(d mandat.Decision) object {
	issues := []object{}
	for _, issue := range d.Issues {
		issues = append(issues, object{"reason": issue.Reason, "code": issue.Code, "path": issue.Path})
	}
	return object{
		"id": d.ID, "effect": d.Effect, "reason_codes": d.ReasonCodes, "issues": issues,
		"evaluated_chain": d.EvaluatedChain, "input_digest": orNull(d.InputDigest),
		"expires_at": d.ExpiresAt.Unix(), "reservation": orNull(d.Reservation), "public_code": d.Public.Code,
	}
}

func shownState(reservation mandat.Reservation, err error) (any, error) {
	return object{"state": reservation.State}, err
}

func shownBalance(b mandat.Balance, err error) (any, error) {
	return object{"mandate": b.Mandate, "status": b.Status, "budget": shownMeter(b.Budget), "uses": shownMeter(b.Uses)}, err
}

func shownMeter[T mandat.Decimal | mandat.Count](m mandat.Meter[T]) object {
	return object{"limit": m.Limit, "spent": m.Spent, "reserved": m.Reserved, "set_aside": m.SetAside, "available": m.Available}
}

func nothing[T any](_ T, err error) (any, error) { return object{}, err }

func orNull[T ~string](text T) any {
	if text == "" {
		return nil
	}
	return text
}
